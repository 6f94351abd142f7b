// Tangents of factorisations of real matrices. Each comes from differentiating the factorisation's
// own equation, with Q' dQ antisymmetric for an orthogonal Q.
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/linalg.h>
#include <ingot/reductions.h>

#include <ingot/creation.h>
#include <ingot/gather.h>
#include "dsl/gradient/rules.h"
#include "dsl/ops/matrices.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "jit/target/library.h"

namespace ingot::dsl {
namespace {

using jit::Procedure;

Array turned(const Array& x) { return matrix_transpose(x); }
Array as_row(const Array& x) { return expand_dims(x, -2); }
Array as_column(const Array& x) { return expand_dims(x, -1); }

/// The symmetric matrix that a lower triangle stands for.
Array mirrored(const Array& x) { return tril(x) + turned(tril(x, {-1})); }

/// `x[i, j] / (values[j] - values[i])`, and 0 on the diagonal.
Array over_gaps(const Array& x, const Array& values) {
  const Array on_diagonal = eye(values.shape()[-1], {.dtype = bool_, .device = x.device()});
  return select(on_diagonal, 0, x / (as_row(values) - as_column(values)));
}

Array of_cholesky(const Array& l, const Array& da) {
  const Array inner = turned(linalg::solve(l, turned(linalg::solve(l, mirrored(da)))));
  return matmul(l, 0.5 * (tril(inner) + tril(inner, {-1})));
}

/// The factors are made square by parts of the identity.
Array of_lu(const Array& both, const Array& order, const Array& da) {
  const std::int64_t m = both.shape()[-2];
  const std::int64_t n = both.shape()[-1];
  const std::int64_t k = std::min(m, n);
  const auto unit = [&](std::int64_t rows, std::int64_t columns) {
    return eye(rows, columns, {.dtype = both.dtype(), .device = both.device()});
  };
  const Array l = matmul(tril(both, {-1}), unit(n, m)) + unit(m, m);
  const Array u = matmul(unit(n, m), triu(both)) + (unit(n, n) - matmul(unit(n, k), unit(k, n)));
  const Array rows = take_along_axis(da, as_column(astype(order, int64)), {-2, IndexMode::clip});
  const Array inner = turned(linalg::solve(turned(u), turned(linalg::solve(l, rows))));
  return packed(batch_of(da),
                {matmul(l, tril(inner, {-1})) + matmul(triu(inner), u), zeros_like(order)});
}

Array of_qr(const Array& q, const Array& r, const Array& da) {
  const Slice square = {0, r.shape()[-2]};
  const Array scaled =
      turned(linalg::solve(turned(r(ellipsis, square)), turned(da(ellipsis, square))));
  const Array inner = matmul(turned(q), scaled);
  const Array rotation = tril(inner, {-1}) - turned(tril(inner, {-1}));
  return packed(batch_of(da), {matmul(q, rotation - inner) + scaled,
                               matmul(turned(q), da) - matmul(rotation, r)});
}

Array of_svd(const Array& u, const Array& s, const Array& v, const Array& da, bool with_vectors) {
  const Array inner = matmul(turned(u), matmul(da, v));
  if (!with_vectors) return linalg::diagonal(inner);
  const auto of_side = [&](const Array& own, const Array& other, const Array& p,
                           const Array& change) {
    Array within = matmul(own, over_gaps(p * as_row(s) + turned(p * as_row(s)), s * s));
    if (own.shape()[-2] == own.shape()[-1]) return within;
    return within + (matmul(change, other) - matmul(own, p)) / as_row(s);
  };
  return packed(batch_of(da), {linalg::diagonal(inner), of_side(u, v, inner, da),
                               turned(of_side(v, u, turned(inner), turned(da)))});
}

Array of_eigh(const Array& w, const Array& v, const Array& da, bool with_vectors) {
  const Array inner = matmul(turned(v), matmul(mirrored(da), v));
  if (!with_vectors) return linalg::diagonal(inner);
  return packed(batch_of(da), {linalg::diagonal(inner), matmul(v, over_gaps(inner, w))});
}

}  // namespace

Array factorisation_tangent(const Step& step, const Array& tangent) {
  const auto procedure = step.as<jit::LibraryAttributes>().procedure;
  const Array& a = step.operands[0];
  if (jit::is_complex(step.result.dtype()))
    fail<TypeError>("{} has no derivative rule where its result is complex", to_string(procedure));
  if (step.as<jit::LibraryAttributes>().option) {
    fail<TypeError>(
        "{} has no derivative rule for the extra columns of a full basis; ask for the reduced form",
        to_string(procedure));
  }
  const std::int64_t m = a.shape()[-2];
  const std::int64_t n = a.shape()[-1];
  const std::int64_t k = std::min(m, n);
  switch (procedure) {
    case Procedure::cholesky:
      return packed(batch_of(a), {of_cholesky(reshape(step.result, a.shape()), tangent)});
    case Procedure::determinant: {
      const Array relative = sum(turned(linalg::inv(a)) * tangent, {.axis = {-2, -1}});
      return packed(batch_of(a),
                    {step.result(ellipsis, 0) * relative, zeros_like(relative), relative});
    }
    case Procedure::lu: {
      const std::vector<Array> parts = unpacked(step.result, {{m, n}, m});
      return of_lu(parts[0], parts[1], tangent);
    }
    case Procedure::qr: {
      const std::vector<Array> parts = unpacked(step.result, {{m, k}, {k, n}});
      return of_qr(parts[0], parts[1], tangent);
    }
    case Procedure::svd:
    case Procedure::svdvals: {
      const auto [u, s, vh] = linalg::svd(a, {.full_matrices = false});
      return of_svd(u, s, turned(vh), tangent, procedure == Procedure::svd);
    }
    default: {
      const auto [w, v] = linalg::eigh(a);
      return of_eigh(w, v, tangent, procedure == Procedure::eigh);
    }
  }
}

}  // namespace ingot::dsl
