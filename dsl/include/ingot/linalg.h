// This is the array API standard's linear algebra. Matrices are the last two axes, and the others
// count them. Bools and integers give float64. A matrix that has no such inverse or factorisation
// is a `LinAlgError`, thrown by the time the result is read.
#pragma once

#include <ingot/array.h>
#include <ingot/products.h>
#include <ingot/views.h>

#include <optional>
#include <string_view>
#include <variant>

namespace ingot::linalg {

using ingot::matmul;
using ingot::matrix_transpose;
using ingot::tensordot;
using ingot::vecdot;

struct CrossOptions {
  Integer axis = -1;
};

/// The cross product of vectors of 3 elements along an axis.
Array cross(const Array& x1, const Array& x2, const CrossOptions& options = {});
/// `x1[i] * x2[j]`, for two arrays of one axis.
Array outer(const Array& x1, const Array& x2);

struct DiagonalOptions {
  /// 0 is the main diagonal, and those above it are positive.
  Integer offset = 0;
};
/// The elements on a diagonal.
Array diagonal(const Array& x, const DiagonalOptions& options = {});

struct TraceOptions {
  Integer offset = 0;
  /// As for `sum`.
  std::optional<DType> dtype = {};
};
/// The sum of a diagonal.
Array trace(const Array& x, const TraceOptions& options = {});

/// The `x` for which `matmul(x1, x)` is `x2`. An `x2` of one axis is one vector for every matrix.
Array solve(const Array& x1, const Array& x2);
/// The inverse.
Array inv(const Array& x);
/// The matrix to a whole power. A negative one is a power of the inverse.
Array matrix_power(const Array& x, Integer n);

/// The determinant.
Array det(const Array& x);
struct SlogdetResult {
  Array sign;
  Array logabsdet;
};
/// The determinant's sign, and the logarithm of its magnitude.
[[nodiscard]] SlogdetResult slogdet(const Array& x);

struct CholeskyOptions {
  /// Gives the upper factor, from the upper triangle.
  bool upper = false;
};
/// The lower `L` for which `x` is `L L^H`. It reads the lower triangle.
Array cholesky(const Array& x, const CholeskyOptions& options = {});

struct LuOptions {
  /// Gives the positions for which `x` is `matmul(L, U)[P]`, in place of a matrix `P`.
  bool p_indices = false;
};
/// \fields P L U
struct LuResult {
  Array p;
  Array l;
  Array u;
};
/// A permutation, a lower factor with ones on its diagonal, and an upper one, whose product is `x`.
/// It pivots by rows, as SciPy's does, and takes singular matrices and ones that are not square.
[[nodiscard]] LuResult lu(const Array& x, const LuOptions& options = {});

enum class QrMode : std::uint8_t { reduced, complete };
/// \positional mode
struct QrOptions {
  QrMode mode = QrMode::reduced;
};
/// \fields Q R
struct QrResult {
  Array q;
  Array r;
};
/// A factor with orthonormal columns, and an upper triangular one.
[[nodiscard]] QrResult qr(const Array& x, const QrOptions& options = {});

/// \positional full_matrices
struct SvdOptions {
  bool full_matrices = true;
};
/// \fields U S Vh
struct SvdResult {
  Array u;
  Array s;  ///< From the largest down.
  Array vh;
};
/// The singular value decomposition, with the values from the largest down.
[[nodiscard]] SvdResult svd(const Array& x, const SvdOptions& options = {});
/// The singular values, from the largest down.
Array svdvals(const Array& x);

struct EigResult {
  Array eigenvalues;
  Array eigenvectors;  ///< The columns, each of length 1.
};
/// The eigenvalues, which ascend, and the eigenvectors of a symmetric or Hermitian matrix. It reads
/// the lower triangle.
[[nodiscard]] EigResult eigh(const Array& x);
/// The values of `eigh`.
Array eigvalsh(const Array& x);
/// The eigenvalues and eigenvectors of any square matrix. They are complex, and in no particular
/// order.
[[nodiscard]] EigResult eig(const Array& x);
/// The values of `eig`.
Array eigvals(const Array& x);

struct RankOptions {
  /// Singular values up to this fraction of the largest count as 0. By default it is the longer
  /// side times the type's epsilon. An array gives one for each matrix.
  std::optional<std::variant<Scalar, Array>> rtol = {};
};
/// How many singular values are more than `rtol` of the largest.
Array matrix_rank(const Array& x, const RankOptions& options = {});
/// The Moore-Penrose inverse.
Array pinv(const Array& x, const RankOptions& options = {});

struct LstsqResult {
  Array x;
  Array residuals;  ///< The squared length of each column of `b - matmul(a, x)`.
  Array rank;
  Array s;  ///< The singular values of `a`.
};
/// The shortest `x` that brings `matmul(a, x)` nearest to `b`, for one matrix `a`. `rcond` is the
/// `rtol` of `pinv`.
[[nodiscard]] LstsqResult lstsq(const Array& a, const Array& b, std::optional<double> rcond = {});

struct VectorNormOptions {
  Axes axis = {};
  bool keepdims = false;
  /// Any power, or an infinity. 0 counts the elements that are not 0.
  double ord = 2;
};
/// The norm of any order, along the axes.
Array vector_norm(const Array& x, const VectorNormOptions& options = {});

struct MatrixNormOptions {
  bool keepdims = false;
  /// "fro", "nuc", or plus or minus 1, 2 or infinity.
  std::variant<std::string_view, double, int> ord = "fro";
};
/// A norm of each matrix.
Array matrix_norm(const Array& x, const MatrixNormOptions& options = {});

/// \positional ord axis keepdims
struct NormOptions {
  /// By default it is the root of the sum of the squares.
  std::optional<std::variant<std::string_view, double, int>> ord = {};
  Axes axis = {};
  bool keepdims = false;
};
/// NumPy's norm: that of vectors along one axis, and that of matrices along two. As there, its
/// squares may overflow, which those of `vector_norm` do not.
Array norm(const Array& x, const NormOptions& options = {});

}  // namespace ingot::linalg
