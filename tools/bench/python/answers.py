"""Whether a library's answer is the right one."""

from typing import Any

import numpy as np

# Summation order moves a few results across a threshold, or a tie.
MOST_STRAYS = 1e-3


class WrongAnswerError(Exception):
    pass


def _on_host(x: Any) -> Any:
    """PyTorch and CuPy copy from a GPU only when asked in their own words."""
    library = type(x).__module__.partition(".")[0]
    return np.asarray(x.cpu() if library == "torch" else x.get() if library == "cupy" else x)


def check(name: str, got: Any, want: Any) -> None:
    for own, right in zip(*(x if isinstance(x, tuple) else [x] for x in (got, want)), strict=True):
        if tuple(np.shape(own)) != np.shape(right):
            raise WrongAnswerError(f"{name}: the shape is {np.shape(own)}, not {np.shape(right)}")
        close = np.isclose(_on_host(own), right, 1e-3, 1e-3 * np.abs(right).mean(dtype=float))
        if 1 - close.mean() > MOST_STRAYS:
            raise WrongAnswerError(f"{name}: only {close.mean():.2%} of the answer is right")
