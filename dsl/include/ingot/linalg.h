// The array API standard's linear algebra. Matrices are the last two axes, and the others count
// them. Bools and integers give float64. A matrix that has no such inverse or factorisation is a
// `LinAlgError`, thrown by the time the result is read.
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
Array cross(const Array& a, const Array& b, const CrossOptions& options = {});
/// `a[i] * b[j]`, for two arrays of one axis.
Array outer(const Array& a, const Array& b);

struct DiagonalOptions {
  /// 0 is the main diagonal, and those above it are positive.
  Integer offset = 0;
};
Array diagonal(const Array& x, const DiagonalOptions& options = {});

struct TraceOptions {
  Integer offset = 0;
  /// As for `sum`.
  std::optional<DType> dtype = {};
};
Array trace(const Array& x, const TraceOptions& options = {});

/// The `x` for which `matmul(a, x)` is `b`. A `b` of one axis is one vector for every matrix.
Array solve(const Array& a, const Array& b);
Array inv(const Array& x);
/// A negative power is a power of the inverse.
Array matrix_power(const Array& x, Integer n);

Array det(const Array& x);
struct SlogdetResult {
  Array sign;
  Array logabsdet;
};
[[nodiscard]] SlogdetResult slogdet(const Array& x);

struct CholeskyOptions {
  /// Gives the upper factor, from the upper triangle.
  bool upper = false;
};
/// The lower `L` for which `x` is `L L^H`. It reads the lower triangle.
Array cholesky(const Array& x, const CholeskyOptions& options = {});

enum class QrMode : std::uint8_t { reduced, complete };
struct QrOptions {
  QrMode mode = QrMode::reduced;
};
struct QrResult {
  Array q;
  Array r;
};
[[nodiscard]] QrResult qr(const Array& x, const QrOptions& options = {});

struct SvdOptions {
  bool full_matrices = true;
};
struct SvdResult {
  Array u;
  Array s;  ///< From the largest down.
  Array vh;
};
[[nodiscard]] SvdResult svd(const Array& x, const SvdOptions& options = {});
Array svdvals(const Array& x);

struct EigResult {
  Array eigenvalues;
  Array eigenvectors;  ///< The columns, each of length 1.
};
/// Of a symmetric or Hermitian matrix, from its lower triangle. The values ascend.
[[nodiscard]] EigResult eigh(const Array& x);
Array eigvalsh(const Array& x);
/// Of any square matrix. The results are complex, and in no particular order.
[[nodiscard]] EigResult eig(const Array& x);
Array eigvals(const Array& x);

struct RankOptions {
  /// Singular values up to this fraction of the largest count as 0. By default it is the longer
  /// side times the type's epsilon. An array gives one for each matrix.
  std::optional<std::variant<Scalar, Array>> rtol = {};
};
Array matrix_rank(const Array& x, const RankOptions& options = {});
/// The Moore-Penrose inverse.
Array pinv(const Array& x, const RankOptions& options = {});

struct VectorNormOptions {
  Axes axis = {};
  bool keepdims = false;
  /// Any power, or an infinity. 0 counts the elements that are not 0.
  double ord = 2;
};
Array vector_norm(const Array& x, const VectorNormOptions& options = {});

struct MatrixNormOptions {
  bool keepdims = false;
  /// "fro", "nuc", or plus or minus 1, 2 or infinity.
  std::variant<std::string_view, double, int> ord = "fro";
};
Array matrix_norm(const Array& x, const MatrixNormOptions& options = {});

}  // namespace ingot::linalg
