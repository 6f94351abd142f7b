// Factorisations, and what is worked out from them.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/linalg.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/sorting.h>

#include <algorithm>
#include <cmath>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"

namespace ingot::linalg {
namespace {

using dsl::batch_of;
using dsl::check_matrices;
using dsl::fraction_type;
using jit::Procedure;

std::int64_t side_of_squares(std::string_view caller, const Array& x) {
  check_matrices(caller, x);
  if (x.shape()[-1] != x.shape()[-2])
    fail<ShapeError>("{}: the matrices of shape {} are not square", caller, to_string(x.shape()));
  return x.shape()[-1];
}

/// In a type that LAPACK has.
Array for_lapack(const Array& x, DType type) {
  return dsl::widened(x.dtype() == type ? x : astype(x, type));
}

Array adjoint(const Array& x) { return conj(matrix_transpose(x)); }

Array identities(const Shape& batch, std::int64_t side, DType type, Device device) {
  return broadcast_to(eye(side, {.dtype = type, .device = device}),
                      dsl::joined(batch, {side, side}));
}

/// The parts of the answer for each matrix. They are zeros if `x` is empty.
std::vector<Array> factorise(Procedure procedure, const Array& x,
                             std::initializer_list<Shape> parts, bool option = false) {
  const Array a = for_lapack(x, fraction_type(x.dtype()));
  const bool is_general = procedure == Procedure::eig || procedure == Procedure::eigvals;
  const DType type = is_general ? result_type(a.dtype(), complex64) : a.dtype();
  std::int64_t total = 0;
  for (const Shape& part : parts) {
    jit::check_shape(to_string(procedure), dsl::joined(batch_of(x), part));
    total += jit::element_count(part);
  }
  const Shape shape = dsl::joined(batch_of(x), total);
  const Array all = x.size() == 0 ? zeros(shape, type, x.device())
                                  : dsl::call_library(procedure, {a}, type, shape, option);
  return dsl::unpacked(is_general ? all : astype(all, fraction_type(x.dtype())), parts);
}

/// The singular values that count, of those that descend along the last axis.
Array significant(const Array& x, const Array& values, const RankOptions& options) {
  const double epsilon = std::ldexp(2.0, -jit::float_format(values.dtype()).precision);
  const std::variant<Scalar, Array> rtol = options.rtol.value_or(
      Scalar(epsilon * static_cast<double>(std::max(x.shape()[-1], x.shape()[-2]))));
  const Array largest = values(ellipsis, Slice{0, 1});
  if (const auto* each = std::get_if<Array>(&rtol))
    return values > largest * expand_dims(*each, -1);
  return values > largest * std::get<Scalar>(rtol);
}

Array determinant(const Array& x) { return factorise(Procedure::determinant, x, {{}, {}, {}})[0]; }

/// The usual derivative takes an inverse. That of a singular matrix comes from its singular values
/// instead, whose product has a derivative at 0.
Array differentiable_determinant(const Array& x) {
  const Array singular = determinant(dsl::detached(x)) == 0;
  const bool can_look =
      runtime::Trace::current() == nullptr && dsl::node_of(x).device().has_values();
  if (can_look && !any(singular).item<bool>()) return determinant(x);
  const Array each = expand_dims(singular, {-2, -1});
  const Array flat = select(each, x, 0);
  const auto [u, s, vh] = svd(dsl::detached(flat), {.full_matrices = false});
  const Array product = determinant(u) * determinant(vh) * prod(svdvals(flat), {.axis = -1});
  const Array regular = select(each, identities({}, x.shape()[-1], x.dtype(), x.device()), x);
  return select(singular, product - dsl::detached(product), determinant(regular));
}

Array solution(const Array& a, const Array& b, bool inverts) {
  const std::int64_t side = side_of_squares("solve", a);
  dsl::check_same_device("solve", dsl::node_of(a), dsl::node_of(b));
  const Array right = b.ndim() == 1 ? expand_dims(b, 1) : b;
  Shape batch = batch_of(a);
  if (b.ndim() == 0 || right.shape()[-2] != side || !jit::broadcast_into(batch, batch_of(right)))
    fail<ShapeError>("solve: matrices of shape {} do not fit right sides of shape {}",
                     to_string(a.shape()), to_string(b.shape()));
  const DType type = result_type(fraction_type(a.dtype()), fraction_type(b.dtype()));
  const Shape shape = dsl::joined(batch, {side, right.shape()[-1]});
  if (a.size() == side * side && right.size() > side * shape[-1]) {
    // One matrix is factorised once, for all the columns.
    const Array columns = moveaxis(broadcast_to(right, shape), -2, 0);
    const Array all = solution(reshape(a, {side, side}), reshape(columns, {side, -1}), inverts);
    return moveaxis(reshape(all, columns.shape()), 0, -2);
  }
  Array x = broadcast_to(for_lapack(right, type), shape);
  if (x.size() > 0) {
    x = dsl::call_library(Procedure::solve,
                          {broadcast_to(for_lapack(a, type), dsl::joined(batch, {side, side})), x},
                          x.dtype(), shape, inverts);
  }
  return astype(b.ndim() == 1 ? reshape(x, dsl::joined(batch, side)) : x, type);
}

}  // namespace

Array cross(const Array& x1, const Array& x2, const CrossOptions& options) {
  const auto [left, right] = dsl::paired_vectors("cross", x1, x2, options.axis);
  if (left.shape()[-1] != 3)
    fail<ShapeError>("cross: the vectors have {} elements, not 3", left.shape()[-1]);
  std::vector<Array> parts;
  for (const auto [i, j] : {std::pair(1, 2), std::pair(2, 0), std::pair(0, 1)})
    parts.push_back(left(ellipsis, i) * right(ellipsis, j) -
                    left(ellipsis, j) * right(ellipsis, i));
  return stack(parts, {.axis = options.axis});
}

Array outer(const Array& x1, const Array& x2) {
  if (x1.ndim() != 1 || x2.ndim() != 1)
    fail<ShapeError>("outer: shapes {} and {} must have one axis each", to_string(x1.shape()),
                     to_string(x2.shape()));
  return expand_dims(x1, 1) * x2;
}

Array diagonal(const Array& x, const DiagonalOptions& options) {
  check_matrices("diagonal", x);
  return dsl::diagonal(x, options.offset);
}

Array trace(const Array& x, const TraceOptions& options) {
  check_matrices("trace", x);
  return sum(dsl::diagonal(x, options.offset), {.axis = -1, .dtype = options.dtype});
}

Array solve(const Array& x1, const Array& x2) { return solution(x1, x2, false); }

Array inv(const Array& x) {
  return solution(
      x, identities({}, side_of_squares("inv", x), fraction_type(x.dtype()), x.device()), true);
}

Array matrix_power(const Array& x, Integer n) {
  const std::int64_t side = side_of_squares("matrix_power", x);
  if (n == 0) return identities(batch_of(x), side, x.dtype(), x.device());
  std::optional<Array> result;
  Array power = n < 0 ? inv(x) : dsl::as_value(x);
  for (std::uint64_t rest = n < 0 ? -static_cast<std::uint64_t>(n) : std::int64_t{n};;
       power = matmul(power, power)) {
    if (rest % 2 == 1) result = result ? matmul(*result, power) : power;
    rest /= 2;
    if (rest == 0) return *result;
  }
}

Array det(const Array& x) {
  const std::int64_t side = side_of_squares("det", x);
  if (side == 0) return ones_like(determinant(x));
  const bool is_followed = jit::is_float(x.dtype()) && dsl::History::follows(x);
  return is_followed ? differentiable_determinant(x) : determinant(x);
}

SlogdetResult slogdet(const Array& x) {
  const std::int64_t side = side_of_squares("slogdet", x);
  const std::vector<Array> parts = factorise(Procedure::determinant, x, {{}, {}, {}});
  return {side == 0 ? ones_like(parts[1]) : parts[1], real(parts[2])};
}

Array cholesky(const Array& x, const CholeskyOptions& options) {
  const std::int64_t side = side_of_squares("cholesky", x);
  if (options.upper) return matrix_transpose(cholesky(matrix_transpose(x)));
  return factorise(Procedure::cholesky, x, {{side, side}})[0];
}

LuResult lu(const Array& x, const LuOptions& options) {
  check_matrices("lu", x);
  const std::int64_t m = x.shape()[-2];
  const std::int64_t n = x.shape()[-1];
  const std::int64_t k = std::min(m, n);
  const DType type = fraction_type(x.dtype());
  // The rows' numbers travel in the matrix's type, which must hold them exactly.
  const Array a = for_lapack(x, m > 1 << 24 ? result_type(type, float64) : type);
  const std::vector<Array> parts = factorise(Procedure::lu, a, {{m, n}, m});
  const Array both = astype(parts[0], type);
  const Array places = argsort(real(dsl::detached(parts[1])));
  return {
      options.p_indices
          ? places
          : astype(expand_dims(places, -1) == arange(m, int64, x.device()), jit::part_type(type)),
      tril(both(ellipsis, Slice{0, k}), {-1}) + eye(m, k, {.dtype = type, .device = x.device()}),
      triu(both(ellipsis, Slice{0, k}, Slice{}))};
}

QrResult qr(const Array& x, const QrOptions& options) {
  check_matrices("qr", x);
  const std::int64_t m = x.shape()[-2];
  const std::int64_t n = x.shape()[-1];
  const std::int64_t k = options.mode == QrMode::complete ? m : std::min(m, n);
  const std::vector<Array> parts = factorise(Procedure::qr, x, {{m, k}, {k, n}}, k > n);
  return {n == 0 && k == m ? identities(batch_of(x), m, parts[0].dtype(), x.device()) : parts[0],
          parts[1]};
}

SvdResult svd(const Array& x, const SvdOptions& options) {
  check_matrices("svd", x);
  const std::int64_t m = x.shape()[-2];
  const std::int64_t n = x.shape()[-1];
  const std::int64_t k = std::min(m, n);
  const bool full = options.full_matrices && m != n;
  const std::vector<Array> parts =
      factorise(Procedure::svd, x, {k, {m, full ? m : k}, {full ? n : k, n}}, full);
  const auto basis = [&](const Array& vectors) {
    return full && k == 0
               ? identities(batch_of(x), vectors.shape()[-1], vectors.dtype(), x.device())
               : vectors;
  };
  return {basis(parts[1]), real(parts[0]), basis(parts[2])};
}

Array svdvals(const Array& x) {
  check_matrices("svdvals", x);
  return real(factorise(Procedure::svdvals, x, {std::min(x.shape()[-2], x.shape()[-1])})[0]);
}

EigResult eigh(const Array& x) {
  const std::int64_t side = side_of_squares("eigh", x);
  const std::vector<Array> parts = factorise(Procedure::eigh, x, {side, {side, side}});
  return {real(parts[0]), parts[1]};
}

Array eigvalsh(const Array& x) {
  return real(factorise(Procedure::eigvalsh, x, {side_of_squares("eigvalsh", x)})[0]);
}

EigResult eig(const Array& x) {
  const std::int64_t side = side_of_squares("eig", x);
  const std::vector<Array> parts = factorise(Procedure::eig, x, {side, {side, side}});
  return {parts[0], parts[1]};
}

Array eigvals(const Array& x) {
  return factorise(Procedure::eigvals, x, {side_of_squares("eigvals", x)})[0];
}

Array matrix_rank(const Array& x, const RankOptions& options) {
  check_matrices("matrix_rank", x);
  return count_nonzero(significant(x, svdvals(x), options), {.axis = -1});
}

Array pinv(const Array& x, const RankOptions& options) {
  check_matrices("pinv", x);
  const auto [u, s, vh] = svd(dsl::detached(x), {.full_matrices = false});
  const Array inverses = expand_dims(select(significant(x, s, options), 1 / s, 0), -2);
  const Array scaled = adjoint(vh) * inverses;
  Array result = matmul(scaled, adjoint(u));
  if (!dsl::History::follows(x)) return result;
  // Singular vectors have no derivative where their values repeat. But at a constant rank the
  // answer is R (L' x R)^-1 L' for any bases L of the columns and R of the rows, which is smooth.
  const Array left = adjoint(matmul(x, scaled));
  const Array right = matmul(adjoint(x), u * inverses);
  const Array unused = eye(s.shape()[-1], {.dtype = bool_, .device = x.device()}) && inverses == 0;
  const Array smooth =
      matmul(right, solve(select(unused, 1, matmul(left, matmul(x, right))), left));
  return result + (smooth - dsl::detached(smooth));
}

LstsqResult lstsq(const Array& a, const Array& b, std::optional<double> rcond) {
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || b.shape()[0] != a.shape()[0])
    fail<ShapeError>("lstsq: a matrix of shape {} does not fit right sides of shape {}",
                     to_string(a.shape()), to_string(b.shape()));
  const DType type = result_type(fraction_type(a.dtype()), fraction_type(b.dtype()));
  const Array matrix = astype(a, type);
  const Array columns = astype(b.ndim() == 1 ? expand_dims(b, 1) : b, type);
  const RankOptions cut = rcond && *rcond >= 0 ? RankOptions{Scalar(*rcond)} : RankOptions{};
  const auto [u, s, vh] = svd(matrix, {.full_matrices = false});
  const Array counts = significant(a, s, cut);
  const Array x = dsl::History::follows(matrix)
                      ? matmul(pinv(matrix, cut), columns)
                      : matmul(adjoint(vh) * select(counts, 1 / s, 0), matmul(adjoint(u), columns));
  return {b.ndim() == 1 ? squeeze(x, 1) : x,
          sum(square(abs(columns - matmul(matrix, x))), {.axis = 0}), count_nonzero(counts), s};
}

}  // namespace ingot::linalg
