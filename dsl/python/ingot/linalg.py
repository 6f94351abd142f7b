"""The standard's linear algebra. Matrices are the last two axes.

A matrix that has no answer raises `LinAlgError` by the time the result is read.
"""

from typing import NamedTuple

from ingot._core import Array, DType, apply, call, diagonals
from ingot._errors import LinAlgError as LinAlgError
from ingot._manipulation import matrix_transpose as matrix_transpose
from ingot._products import matmul as matmul
from ingot._products import tensordot as tensordot
from ingot._products import vecdot as vecdot
from ingot._typing import Axes


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The triangular factor of a positive definite matrix."""
    return apply("linalg.cholesky", x, upper=upper)


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross product of vectors of 3 elements."""
    return apply("linalg.cross", x1, x2, axis=axis)


def det(x: Array, /) -> Array:
    """The determinant."""
    return apply("linalg.det", x)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal. Those above the main one are positive."""
    values = apply("linalg.diagonal", x, offset=offset)
    if not isinstance(x, Array):
        return values
    groups = [*([axis] for axis in range(x.ndim - 2)), [x.ndim - 2, x.ndim - 1]]
    return diagonals(x[..., max(-offset, 0) :, max(offset, 0) :], groups, values, False)


def eig(x: Array, /) -> EigResult:
    """The eigenvalues and eigenvectors of any square matrix, always complex."""
    return EigResult(*call("linalg.eig", x))


def eigh(x: Array, /) -> EigResult:
    """The eigenvalues, ascending, and eigenvectors of a Hermitian matrix."""
    return EigResult(*call("linalg.eigh", x))


def eigvals(x: Array, /) -> Array:
    """The values of `eig`."""
    return apply("linalg.eigvals", x)


def eigvalsh(x: Array, /) -> Array:
    """The values of `eigh`."""
    return apply("linalg.eigvalsh", x)


def inv(x: Array, /) -> Array:
    """The inverse."""
    return apply("linalg.inv", x)


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """The norm 'fro', 'nuc', or of order plus or minus 1, 2 or infinity."""
    return apply("linalg.matrix_norm", x, keepdims=keepdims, ord=ord)


def matrix_power(x: Array, n: int, /) -> Array:
    """A whole power, which may be negative."""
    return apply("linalg.matrix_power", x, n)


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """How many singular values are more than `rtol` of the largest."""
    return apply("linalg.matrix_rank", x, rtol=rtol)


def outer(x1: Array, x2: Array, /) -> Array:
    """`x1[i] * x2[j]`."""
    return apply("linalg.outer", x1, x2)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The Moore-Penrose inverse."""
    return apply("linalg.pinv", x, rtol=rtol)


def qr(x: Array, /, *, mode: str = "reduced") -> QRResult:
    """An orthonormal and an upper triangular factor, 'reduced' or 'complete'."""
    return QRResult(*call("linalg.qr", x, mode))


def slogdet(x: Array, /) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude."""
    return SlogdetResult(*call("linalg.slogdet", x))


def solve(x1: Array, x2: Array, /) -> Array:
    """The `x` for which `x1 @ x` is `x2`."""
    return apply("linalg.solve", x1, x2)


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition."""
    return SVDResult(*call("linalg.svd", x, full_matrices))


def svdvals(x: Array, /) -> Array:
    """The singular values, from the largest down."""
    return apply("linalg.svdvals", x)


def trace(x: Array, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum of a diagonal."""
    return apply("linalg.trace", x, offset=offset, dtype=dtype)


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm of any order, along the axes."""
    return apply("linalg.vector_norm", x, axis=axis, keepdims=keepdims, ord=ord)
