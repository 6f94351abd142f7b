"""A sparse matrix is stored in compressed rows, as SciPy's `csr_array` is. Its values are an
ordinary array, so they fuse and have gradients. In the text language and C it is a tuple of
five arrays that only these functions make, of which the first three are SciPy's."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
from ingot._sparse import of_matrices
from ingot._sparse import borrow
from ingot._sparse import csr_array


__all__ = [
    "add",
    "borrow",
    "csr",
    "csr_array",
    "diagonal",
    "from_coordinates",
    "from_dense",
    "matmul",
    "multiply",
    "rmatmul",
    "row_indices",
    "sum",
    "to_dense",
    "transpose",
    "with_data",
]


@of_matrices("sparse.csr")
def csr(data: Array, indices: Array, indptr: Array, shape: Ints) -> csr_array:
    """A matrix of SciPy's three arrays, which it does not copy. It evaluates the indices to
    check them: within each row they must be in range, and must not decrease."""


@of_matrices("sparse.from_coordinates")
def from_coordinates(data: Array, rows: Array, columns: Array, shape: Ints) -> csr_array:
    """A matrix of entries in any order. Those at one place are added. It evaluates the
    coordinates."""


@of_matrices("sparse.from_dense")
def from_dense(x: Array) -> csr_array:
    """A matrix of the elements that are not 0. It evaluates the array."""


@of_matrices("sparse.with_data")
def with_data(a: csr_array, data: Array) -> csr_array:
    """The matrix with other values at the same places."""


@of_matrices("sparse.to_dense")
def to_dense(a: csr_array) -> Array:
    """Every element, with 0 for those that are not stored."""


@of_matrices("sparse.row_indices")
def row_indices(a: csr_array) -> Array:
    """The row of each stored value."""


@of_matrices("sparse.diagonal")
def diagonal(a: csr_array) -> Array:
    """The elements on the main diagonal."""


@of_matrices("sparse.matmul")
def matmul(a: csr_array, x: Array) -> Array:
    """`a @ x`, for a vector or a dense matrix."""


@of_matrices("sparse.rmatmul")
def rmatmul(x: Array, a: csr_array) -> Array:
    """`x @ a`, for a vector or a dense matrix. It needs no transpose, but is slower than
    `matmul`."""


@of_matrices("sparse.transpose")
def transpose(a: csr_array) -> csr_array:
    """The transpose, which takes a sort."""


@of_matrices("sparse.multiply")
def multiply(a: csr_array, factor: Operand) -> csr_array:
    """The stored values times a number, or times an array that broadcasts to the matrix, such
    as a column with a factor for each row."""


@of_matrices("sparse.add")
def add(a: csr_array, b: csr_array) -> csr_array:
    """The sum of two matrices of one shape. It evaluates their indices."""


@of_matrices("sparse.sum")
def sum(a: csr_array, axis: int | None = None) -> Array:
    """The total of the elements, or the totals along an axis."""
