"""Three published networks, each written once for every library, and the shapes of their weights.

Batch normalisation is folded into the convolutions, as it is when a network is deployed.
"""

import math
from typing import Any

Shapes = list[tuple[int, ...]]
_STAGES = [
    (64, 64),
    (64, 64),
    (64, 128),
    (128, 128),
    (128, 256),
    (256, 256),
    (256, 512),
    (512, 512),
]


def resnet_shapes() -> Shapes:
    kernels = [(64, 3, 7, 7)]
    for inputs, outputs in _STAGES:
        kernels += [(outputs, inputs, 3, 3), (outputs, outputs, 3, 3)]
        kernels += [(outputs, inputs, 1, 1)] * (inputs != outputs)
    return [x for kernel in kernels for x in (kernel, (kernel[0], 1, 1))] + [(512, 1000), (1000,)]


def resnet(lib: Any, x: Any, *weights: Any) -> Any:
    """ResNet-18."""
    rest = iter(weights)

    def unit(y: Any, stride: int) -> Any:
        return lib.convolve(y, next(rest), stride) + next(rest)

    x = lib.overlapping_pool(lib.relu(unit(x, 2)))
    for inputs, outputs in _STAGES:
        y = unit(lib.relu(unit(x, outputs // inputs)), 1)
        x = lib.relu(y + (x if inputs == outputs else unit(x, 2)))
    return x.mean((2, 3)) @ next(rest) + next(rest)


def transformer_shapes(width: int) -> Shapes:
    matrices = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    layer: Shapes = [x for matrix in matrices for x in (matrix, matrix[1:])]
    return layer * 6


def transformer(lib: Any, x: Any, *weights: Any, past: tuple[Any, ...] = ()) -> Any:
    """Six layers with 12 heads. `past` has the keys and the values of earlier tokens."""
    rest = iter(weights)
    tokens, width = x.shape

    def linear(y: Any) -> Any:
        return y @ next(rest) + next(rest)

    for _ in range(6):
        parts = linear(x).reshape(1, tokens, 3, 12, width // 12)
        q, *seen = (parts[:, :, k].swapaxes(1, 2) for k in range(3))
        if past:
            seen = [lib.xp.concatenate(pair, 2) for pair in zip(past, seen, strict=True)]
        heads = lib.attend(q, *seen)
        x = lib.normalise(x + linear(heads.swapaxes(1, 2).reshape(tokens, width)))
        x = lib.normalise(x + linear(lib.gelu(linear(x))))
    return x


def decoder_shapes() -> Shapes:
    return [(1, 12, 64, 64), (1, 12, 64, 64), (50257, 768), *transformer_shapes(768)]


def decoder(lib: Any, x: Any, keys: Any, values: Any, words: Any, *weights: Any) -> Any:
    """One token of a model the size of distilgpt2, after 64 others."""
    return transformer(lib, x, *weights, past=(keys, values)) @ words.T


def fan_in(shape: tuple[int, ...]) -> int:
    """Weights that are divided by its root keep the activations near 1."""
    return shape[0] if len(shape) == 2 else math.prod(shape[1:])
