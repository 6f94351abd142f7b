"""This is the array API standard's linear algebra. Matrices are the last two axes, and the
others count them. Bools and integers give float64. A matrix that has no such inverse or
factorisation is a `LinAlgError`, thrown by the time the result is read."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
from ingot._manipulation import diagonal
from ingot._linalg import matrix_power
from ingot._linalg import lstsq
from ingot._errors import LinAlgError
from ingot._linalg import cond
from ingot._linalg import multi_dot
from ingot._fallback import attribute as _attribute

__getattr__ = functools.partial(_attribute, __name__)
__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class LuResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class QrResult(NamedTuple):
    Q: Array
    R: Array


class SvdResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LstsqResult(NamedTuple):
    x: Array
    residuals: Array
    rank: Array
    s: Array


@native("linalg.cross", Outcome.computed)
def cross(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The cross product of vectors of 3 elements along an axis."""


@native("linalg.outer", Outcome.computed)
def outer(x1: Array, x2: Array) -> Array:
    """`x1[i] * x2[j]`, for two arrays of one axis."""


@native("linalg.trace", Outcome.computed)
def trace(x: Array, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal."""


@native("linalg.solve", Outcome.computed)
def solve(x1: Array, x2: Array) -> Array:
    """The `x` for which `matmul(x1, x)` is `x2`. An `x2` of one axis is one vector for every
    matrix."""


@native("linalg.inv", Outcome.computed)
def inv(x: Array) -> Array:
    """The inverse."""


@native("linalg.det", Outcome.computed)
def det(x: Array) -> Array:
    """The determinant."""


@native("linalg.slogdet", Outcome.computed, SlogdetResult)
def slogdet(x: Array) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude."""


@native("linalg.cholesky", Outcome.computed)
def cholesky(x: Array, *, upper: bool = False) -> Array:
    """The lower `L` for which `x` is `L L^H`. It reads the lower triangle."""


@native("linalg.lu", Outcome.computed, LuResult)
def lu(x: Array, *, p_indices: bool = False) -> LuResult:
    """A permutation, a lower factor with ones on its diagonal, and an upper one, whose product
    is `x`. It pivots by rows, as SciPy's does, and takes singular matrices and ones that
    are not square."""


@native("linalg.qr", Outcome.computed, QrResult)
def qr(x: Array, mode: str = "reduced") -> QrResult:
    """A factor with orthonormal columns, and an upper triangular one."""


@native("linalg.svd", Outcome.computed, SvdResult)
def svd(x: Array, full_matrices: bool = True) -> SvdResult:
    """The singular value decomposition, with the values from the largest down."""


@native("linalg.svdvals", Outcome.computed)
def svdvals(x: Array) -> Array:
    """The singular values, from the largest down."""


@native("linalg.eigh", Outcome.computed, EigResult)
def eigh(x: Array) -> EigResult:
    """The eigenvalues, which ascend, and the eigenvectors of a symmetric or Hermitian matrix.
    It reads the lower triangle."""


@native("linalg.eigvalsh", Outcome.computed)
def eigvalsh(x: Array) -> Array:
    """The values of `eigh`."""


@native("linalg.eig", Outcome.computed, EigResult)
def eig(x: Array) -> EigResult:
    """The eigenvalues and eigenvectors of any square matrix. They are complex, and in no
    particular order."""


@native("linalg.eigvals", Outcome.computed)
def eigvals(x: Array) -> Array:
    """The values of `eig`."""


@native("linalg.matrix_rank", Outcome.computed)
def matrix_rank(x: Array, *, rtol: Operand | None = None) -> Array:
    """How many singular values are more than `rtol` of the largest."""


@native("linalg.pinv", Outcome.computed)
def pinv(x: Array, *, rtol: Operand | None = None) -> Array:
    """The Moore-Penrose inverse."""


@native("linalg.vector_norm", Outcome.computed)
def vector_norm(x: Array, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of any order, along the axes."""


@native("linalg.matrix_norm", Outcome.computed)
def matrix_norm(x: Array, *, keepdims: bool = False, ord: str | float = "fro") -> Array:
    """A norm of each matrix."""


@native("linalg.norm", Outcome.computed)
def norm(
    x: Array, ord: str | float | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """NumPy's norm: that of vectors along one axis, and that of matrices along two. As there,
    its squares may overflow, which those of `vector_norm` do not."""


@native("matrix_transpose", Outcome.view)
def matrix_transpose(x: Array) -> Array:
    """Swaps the last two axes."""


@native("matmul", Outcome.computed)
def matmul(x1: Array, x2: Array, *, dtype: DTypeLike | None = None) -> Array:
    """Multiplies the matrices in the last two axes; the other axes broadcast. An array of one
    axis is a row on the left and a column on the right."""


@native("vecdot", Outcome.computed)
def vecdot(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along an axis. The other axes broadcast."""


@native("tensordot", Outcome.computed)
def tensordot(x1: Array, x2: Array, axes: Any = 2) -> Array:
    """Sums over so many of the last axes of one array and the first of the other, or over
    pairs of axes."""
