"""The layers of a network, each in the words that a library runs fastest."""

import functools
import importlib
import io
import math
from collections.abc import Callable
from typing import Any

# Each peer, and the module in which its programs are written.
MODULES = {
    "ingot": "ingot",
    "numpy": "numpy",
    "torch": "torch",
    "inductor": "torch",
    "onnxruntime": "torch",
    "jax": "jax",
}


class Library:
    def __init__(self, peer: str) -> None:
        self.peer = peer
        self.name = MODULES[peer]
        self.module: Any = importlib.import_module(self.name)
        self.xp: Any = importlib.import_module("jax.numpy") if peer == "jax" else self.module
        self.fused: Any = self.module.nn.functional if self.name == "torch" else None

    def convolve(self, x: Any, w: Any, stride: int) -> Any:
        pad = int(w.shape[-1]) // 2
        if self.fused:
            return self.fused.conv2d(x, w, stride=stride, padding=pad)
        if self.name == "jax":
            return self.module.lax.conv_general_dilated(x, w, (stride, stride), [(pad, pad)] * 2)
        return self.module.correlate(x, w, channels=True, stride=stride, padding=pad)

    def pool(self, x: Any) -> Any:
        n, c, h, w = x.shape
        return self.xp.amax(x.reshape(n, c, h // 2, 2, w // 2, 2), axis=(3, 5))

    def overlapping_pool(self, x: Any) -> Any:
        if self.fused:
            return self.fused.max_pool2d(x, 3, 2, 1)
        if self.name == "jax":
            lax, pads = self.module.lax, [(0, 0), (0, 0), (1, 1), (1, 1)]
            return lax.reduce_window(x, -math.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), pads)
        return self.module.max_pool(x, (3, 3), stride=2, padding=1)

    def relu(self, x: Any) -> Any:
        return self.fused.relu(x) if self.fused else self.xp.maximum(x, 0)

    def gelu(self, x: Any) -> Any:
        if self.fused:
            return self.fused.gelu(x, approximate="tanh")
        return 0.5 * x * (1 + self.xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))

    def normalise(self, x: Any) -> Any:
        if self.fused:
            return self.fused.layer_norm(x, [int(x.shape[-1])])
        x = x - x.mean(-1, keepdims=True)
        return x / self.xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def attend(self, q: Any, k: Any, v: Any, visible: Any = None) -> Any:
        if self.fused:
            return self.fused.scaled_dot_product_attention(q, k, v, visible)
        scores = q @ k.mT / math.sqrt(q.shape[-1])
        if visible is not None:
            scores = self.xp.where(visible, scores, -1e4)
        e = self.xp.exp(scores - scores.max(-1, keepdims=True))
        return e / e.sum(-1, keepdims=True) @ v

    def _session(self, f: Callable[..., Any], given: list[Any]) -> Callable[[], Any]:
        """All but the first array are constants, which ONNX Runtime packs ahead of the runs."""
        model, file = self.module.nn.Module(), io.BytesIO()
        model.forward = lambda x: f(x, *given[1:])
        self.module.onnx.export(model, (given[0],), file, input_names=["x"], dynamo=False)
        session = importlib.import_module(self.peer).InferenceSession(file.getvalue())
        feed = {"x": given[0].numpy()}
        return lambda: session.run(None, feed)[0]

    def prepare(
        self, program: Callable[..., Any], arrays: list[Any], weights: str | None
    ) -> Callable[[], Any]:
        """`weights` is a narrower type in which Ingot keeps the large matrices."""
        f = functools.partial(program, self)
        given = [(self.xp.array if self.name == "ingot" else self.xp.asarray)(x) for x in arrays]
        if self.name == "jax":
            compiled = self.module.jit(f)
            return lambda: self.module.block_until_ready(compiled(*given))
        if self.peer == "onnxruntime":
            return self._session(f, given)
        if self.name != "ingot":
            chosen = self.module.compile(f, dynamic=False) if self.peer == "inductor" else f
            return lambda: chosen(*given)
        if weights:
            given[1:] = [
                self.module.eval(x.astype(weights)) if x.ndim == 2 else x for x in given[1:]
            ]

        def run() -> Any:
            result = f(*given)
            self.module.eval(*(result if isinstance(result, tuple) else [result]))
            return result

        return run
