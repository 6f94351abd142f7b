// A sparse matrix is stored in compressed rows, as SciPy's `csr_array` is. Its values are an
// ordinary array, so they fuse and have gradients. In the text language and C it is a tuple of
// five arrays that only these functions make, of which the first three are SciPy's.
#pragma once

#include <ingot/array.h>
#include <ingot/borrow.h>

#include <optional>
#include <vector>

namespace ingot::sparse {

class Csr {
 public:
  /// From the `parts` of another. It checks their types and shapes, and not their values.
  explicit Csr(const std::vector<Array>& parts);

  /// The values, row by row.
  [[nodiscard]] const Array& data() const { return parts_[0]; }
  /// The column of each.
  [[nodiscard]] const Array& indices() const { return parts_[1]; }
  /// Where each row starts among those, and last their number.
  [[nodiscard]] const Array& indptr() const { return parts_[2]; }
  [[nodiscard]] Shape shape() const { return {indptr().size() - 1, parts_[3].shape()[1]}; }

  /// Those three, an empty array that is as wide as the matrix, and where long rows are divided.
  /// In this form a matrix can be the argument of a prepared function, or be carried by a loop.
  [[nodiscard]] const std::vector<Array>& parts() const { return parts_; }

 private:
  std::vector<Array> parts_;
};

/// A matrix of SciPy's three arrays, which it does not copy. It evaluates the indices to check
/// them: within each row they must be in range, and must not decrease.
[[nodiscard]] Csr csr(const Array& data, const Array& indices, const Array& indptr,
                      const Shape& shape);
/// A matrix of entries in any order. Those at one place are added. It evaluates the coordinates.
[[nodiscard]] Csr from_coordinates(const Array& data, const Array& rows, const Array& columns,
                                   const Shape& shape);
/// A matrix of the elements that are not 0. It evaluates the array.
[[nodiscard]] Csr from_dense(const Array& x);
/// The matrix with other values at the same places.
[[nodiscard]] Csr with_data(const Csr& a, const Array& data);

/// A row-major sparse matrix of Eigen's, or a map of one, with no copy. It must outlive the result.
template <class Matrix>
  requires requires(const Matrix& m) { m.outerIndexPtr(); }
[[nodiscard]] Csr borrow(const Matrix& m) {
  static_assert(Matrix::IsRowMajor,
                "Ingot borrows a SparseMatrix<T, RowMajor>; convert the matrix to that type");
  if (!m.isCompressed()) throw ArgumentError("sparse::borrow: call makeCompressed() first");
  return csr(ingot::borrow(m.valuePtr(), m.nonZeros()),
             ingot::borrow(m.innerIndexPtr(), m.nonZeros()),
             ingot::borrow(m.outerIndexPtr(), m.rows() + 1), {m.rows(), m.cols()});
}
template <class Matrix>
void borrow(const Matrix&& temporary) = delete;

/// Every element, with 0 for those that are not stored.
Array to_dense(const Csr& a);
/// The row of each stored value.
Array row_indices(const Csr& a);
/// The elements on the main diagonal.
Array diagonal(const Csr& a);

/// `a @ x`, for a vector or a dense matrix.
Array matmul(const Csr& a, const Array& x);
/// `x @ a`, for a vector or a dense matrix. It needs no transpose, but is slower than `matmul`.
Array rmatmul(const Array& x, const Csr& a);
/// The transpose, which takes a sort.
[[nodiscard]] Csr transpose(const Csr& a);
/// The stored values times a number, or times an array that broadcasts to the matrix, such as a
/// column with a factor for each row.
[[nodiscard]] Csr multiply(const Csr& a, const Operand& factor);
/// The sum of two matrices of one shape. It evaluates their indices.
[[nodiscard]] Csr add(const Csr& a, const Csr& b);
/// The total of the elements, or the totals along an axis.
Array sum(const Csr& a, std::optional<Integer> axis = {});

}  // namespace ingot::sparse
