// Factorisations, and what is worked out from them.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/linalg.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "dsl/accumulation.h"
#include "dsl/along.h"
#include "dsl/matrices.h"
#include "dsl/positions.h"
#include "dsl/primitives.h"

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
  const double epsilon = values.dtype() == float64   ? DBL_EPSILON
                         : values.dtype() == float32 ? FLT_EPSILON
                         : values.dtype() == float16 ? 0x1p-10
                                                     : 0x1p-7;
  const std::variant<Scalar, Array> rtol = options.rtol.value_or(
      Scalar(epsilon * static_cast<double>(std::max(x.shape()[-1], x.shape()[-2]))));
  const Array largest = values(ellipsis, Slice{0, 1});
  if (const auto* each = std::get_if<Array>(&rtol))
    return values > largest * expand_dims(*each, -1);
  return values > largest * std::get<Scalar>(rtol);
}

/// The square root of a sum of squares, which are scaled by a power of two so that they neither
/// overflow nor vanish.
Array euclidean_norm(const Array& sizes, const Axes& axes) {
  if (sizes.size() == 0) return sum(sizes, {.axis = axes, .keepdims = true});
  const double limit = sizes.dtype() == float64 ? 0x1p400 : 0x1p40;
  const double step = sizes.dtype() == float64 ? 0x1p600 : 0x1p90;
  const auto total = [&](double scale) {
    return sum(square(sizes * scale), {.axis = axes, .keepdims = true});
  };
  const Array largest = max(sizes, {.axis = axes, .keepdims = true});
  return select(largest > limit, sqrt(total(1 / step)) * step,
                select(largest < 1 / limit, select(largest == 0, 0, sqrt(total(step)) / step),
                       sqrt(total(1))));
}

/// `pow(x, p)`, with a derivative of 0 where it would be infinite or undefined: at 0 and infinity.
Array flat_at_ends(const Array& x, double p) {
  Array power = pow(x, p);
  if (!dsl::History::follows(x)) return power;
  return select(x == 0 || isinf(x), dsl::detached(power), power);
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

Array cross(const Array& a, const Array& b, const CrossOptions& options) {
  const auto [left, right] = dsl::paired_vectors("cross", a, b, options.axis);
  if (left.shape()[-1] != 3)
    fail<ShapeError>("cross: the vectors have {} elements, not 3", left.shape()[-1]);
  std::vector<Array> parts;
  for (const auto [i, j] : {std::pair(1, 2), std::pair(2, 0), std::pair(0, 1)})
    parts.push_back(left(ellipsis, i) * right(ellipsis, j) -
                    left(ellipsis, j) * right(ellipsis, i));
  return stack(parts, {.axis = options.axis});
}

Array outer(const Array& a, const Array& b) {
  if (a.ndim() != 1 || b.ndim() != 1)
    fail<ShapeError>("outer: shapes {} and {} must have one axis each", to_string(a.shape()),
                     to_string(b.shape()));
  return expand_dims(a, 1) * b;
}

Array diagonal(const Array& x, const DiagonalOptions& options) {
  check_matrices("diagonal", x);
  return dsl::diagonal(x, options.offset);
}

Array trace(const Array& x, const TraceOptions& options) {
  check_matrices("trace", x);
  return sum(dsl::diagonal(x, options.offset), {.axis = -1, .dtype = options.dtype});
}

Array solve(const Array& a, const Array& b) { return solution(a, b, false); }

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

Array vector_norm(const Array& x, const VectorNormOptions& options) {
  const Shape axes = jit::checked_axes("vector_norm", options.axis, x.ndim());
  const DType type = fraction_type(x.dtype());
  const Array sizes = abs(dsl::widened(astype(x, type)));
  const double p = options.ord;
  if (std::isnan(p)) fail<ArgumentError>("vector_norm: the order is NaN");
  const auto total = [&](const Array& terms) {
    return sum(terms, {.axis = axes, .dtype = sizes.dtype(), .keepdims = true});
  };
  Array norm;
  if (p == 2) {
    norm = euclidean_norm(sizes, axes);
  } else if (p == 0 || p == 1 || (p == INFINITY && x.size() == 0)) {
    norm = total(p == 0 ? sizes != 0 : sizes);
  } else if (std::isinf(p)) {
    norm = (p > 0 ? max : min)(sizes, {.axis = axes, .keepdims = true});
  } else {
    norm = flat_at_ends(total(flat_at_ends(sizes, p)), 1 / p);
  }
  return astype(options.keepdims || axes.empty() ? norm : squeeze(norm, axes),
                jit::part_type(type));
}

Array matrix_norm(const Array& x, const MatrixNormOptions& options) {
  check_matrices("matrix_norm", x);
  const auto* const name = std::get_if<std::string_view>(&options.ord);
  const auto* const whole = std::get_if<int>(&options.ord);
  const double p = name != nullptr ? 0 : whole != nullptr ? *whole : std::get<double>(options.ord);
  Array norm;
  if (name != nullptr && (*name == "fro" || *name == "nuc")) {
    norm = *name == "fro" ? vector_norm(x, {.axis = {-2, -1}}) : sum(svdvals(x), {.axis = -1});
  } else if (std::abs(p) == 1 || std::abs(p) == 2 || std::isinf(p)) {
    const Array each =
        std::abs(p) == 2 ? svdvals(x) : vector_norm(x, {.axis = std::isinf(p) ? -1 : -2, .ord = 1});
    norm = vector_norm(each, {.axis = -1, .ord = p * INFINITY});
  } else {
    fail<ArgumentError>(
        "matrix_norm: the order is 'fro', 'nuc', or plus or minus 1, 2 or inf; not {}",
        name != nullptr ? fmt::format("'{}'", *name) : fmt::format("{}", p));
  }
  return options.keepdims ? expand_dims(norm, {-2, -1}) : norm;
}

}  // namespace ingot::linalg
