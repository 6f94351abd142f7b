// Reductions, products and histograms. Along the split axis each rank makes a partial result, and
// all combine those in the order of the ranks, so they get the same bits.
#include "dsl/distributed/deriving.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

using dsl::Term;
using dsl::TermPointer;
using Unary = std::function<Array(const Array&)>;

/// From this many elements, each rank combines a share of the partial results.
constexpr std::int64_t least_shared = 4096;

/// A row for each rank that has some of `x`, with the elements that `partial` gives there.
TermPointer partials(const Term& x, const Array& model, const std::function<Array()>& partial) {
  dsl::Bounds bounds = {0};
  for (int rank = 0; rank < x.network->size(); ++rank)
    bounds.push_back(bounds.back() + (x.rows_of(rank).empty() ? 0 : 1));
  const TermPointer rows = dsl::new_term(
      x.network, zeros({bounds.back(), model.size()}, model.dtype(), model.device()), 0, bounds);
  rows->attempt([&] {
    return x.my_rows().empty() ? rows->zeros_for({}) : reshape(partial(), {1, model.size()});
  });
  return rows;
}

/// `combine` reduces the first axis.
Array combined(const TermPointer& rows, const Unary& combine, const Array& model) {
  const bool is_shared = rows->extent() > 2 && model.size() >= least_shared;
  const TermPointer totals =
      is_shared
          ? dsl::mapped(combine,
                        split_along(rows, 1, dsl::even_bounds(model.size(), rows->network->size())),
                        0)
          : dsl::mapped(combine, rows, {});
  return astype(reshape(gathered(*totals), model.shape()), model.dtype());
}

Array add_rows(const Array& rows) { return sum(rows, {.axis = 0}); }

/// Partial results are kept in it.
DType widened(DType type) { return jit::is_half(type) ? float32 : type; }

Shape axes_of(const Term& x, const Axes& axes) {
  return jit::checked_axes("a reduction", axes, x.model.ndim());
}

/// Whether it takes in the split axis.
bool crosses(const Term& x, const Axes& axes) {
  return x.axis && std::ranges::count(axes_of(x, axes), *x.axis) > 0;
}

/// For a reduction that does not.
Distributed within_parts(const TermPointer& x, const Unary& whole, const Axes& axes,
                         bool keepdims) {
  std::optional<int> split = x->axis;
  for (const std::int64_t axis : axes_of(*x, axes)) {
    if (split && !keepdims && axis < x->axis) --*split;
  }
  return Distributed(dsl::mapped(whole, x, split));
}

Array tried(const Unary& f, const TermPointer& x) {
  return dsl::tried_on([&](const std::vector<Array>& models) { return f(models[0]); }, {x});
}

template <class Options>
Distributed reduced(const Distributed& x, Array (*reduce)(const Array&, const Options&),
                    const Options& options, const Unary& combine) {
  const TermPointer& term = x.term();
  const Unary whole = [=](const Array& part) { return reduce(part, options); };
  const Array model = tried(whole, term);
  if (!crosses(*term, options.axis))
    return within_parts(term, whole, options.axis, options.keepdims);
  const Unary partial = [&](const Array& part) {
    if (!jit::is_half(model.dtype())) return whole(part);
    return reduce(astype(astype(part, model.dtype()), float32),
                  {.axis = options.axis, .keepdims = options.keepdims});
  };
  settle(*term, dsl::Settling::pending);
  const TermPointer rows =
      partials(*term, tried(partial, term), [&] { return partial(term->my_part()); });
  return Distributed(dsl::replicated(term->network, combined(rows, combine, model)));
}

template <class Options>
Distributed reduced(const Distributed& x, Array (*reduce)(const Array&, const Options&),
                    const Options& options) {
  return reduced(x, reduce, options,
                 [reduce](const Array& rows) { return reduce(rows, {.axis = 0}); });
}

std::int64_t count_along(const Distributed& x, const Axes& axes) {
  std::int64_t count = 1;
  for (const std::int64_t axis : axes_of(*x.term(), axes)) count *= x.shape()[axis];
  return count;
}

Distributed searched(const Distributed& x, Array (*search)(const Array&, const SearchOptions&),
                     Array (*extreme)(const Array&, const ReduceOptions&),
                     const SearchOptions& options) {
  const Unary whole = [=](const Array& part) { return search(part, options); };
  const Array model = tried(whole, x.term());
  const Axes axes = options.axis ? Axes{*options.axis} : Axes();
  if (!crosses(*x.term(), axes)) return within_parts(x.term(), whole, axes, options.keepdims);
  // Of equal elements the first in row-major order wins, so the ranks must hold them in that order.
  const TermPointer term = options.axis || x.split_axis() == 0 ? x.term() : x.split_along(0).term();
  settle(*term, dsl::Settling::pending);
  const std::int64_t offset =
      term->my_rows().begin * (options.axis ? 1 : x.size() / term->extent());
  const Array values = gathered(*partials(
      *term, astype(model, x.dtype()), [&] { return extreme(term->my_part(), {.axis = axes}); }));
  const Array positions =
      gathered(*partials(*term, model, [&] { return whole(term->my_part()) + offset; }));
  const Array found =
      take_along_axis(positions, search(values, {.axis = 0, .keepdims = true}), {.axis = 0});
  return Distributed(dsl::replicated(term->network, reshape(found, model.shape())));
}

/// `x` with its rows along `axis` where `leader` has its own.
TermPointer beside(const TermPointer& leader, const TermPointer& x, int axis) {
  const TermPointer result = dsl::chained({split_along(x, axis, leader->bounds)}, leader->bounds);
  settle(*result, dsl::Settling::pending);
  return result;
}

Distributed product(const TermPointer& a, const TermPointer& b) {
  const auto multiply = [](const std::vector<Array>& parts) { return matmul(parts[0], parts[1]); };
  const Array model = dsl::tried_on(multiply, {a, b});
  const int a_rank = a->model.ndim();
  const int b_rank = b->model.ndim();
  const int a_terms = a_rank - 1;
  const int b_terms = std::max(b_rank - 2, 0);
  const int batches = std::max({a_rank - 2, b_rank - 2, 0});
  // The result is split along a factor's rows, columns or batches, where the first factor allows
  // that.
  for (const bool is_first : {true, false}) {
    const Term& x = is_first ? *a : *b;
    if (!x.axis || x.axis == (is_first ? a_terms : b_terms)) continue;
    const bool is_batch = *x.axis < x.model.ndim() - 2;
    const int axis = is_batch   ? *x.axis + batches - (x.model.ndim() - 2)
                     : is_first ? batches
                                : model.ndim() - 1;
    if (model.shape()[axis] != x.extent()) continue;
    const auto along = [&](const TermPointer& factor, bool leads) -> dsl::Aligned {
      const int own = axis - batches + factor->model.ndim() - 2;
      if (leads) return {factor, x.axis};
      return {factor, is_batch && own >= 0 && factor->model.shape()[own] == x.extent()
                          ? std::optional(own)
                          : std::nullopt};
    };
    return Distributed(dsl::mapped(multiply, {along(a, is_first), along(b, !is_first)}, axis));
  }
  if (a->axis != a_terms && b->axis != b_terms)
    return Distributed(dsl::mapped(multiply, {{a, {}}, {b, {}}}, {}));

  const TermPointer& leader = a->axis == a_terms ? a : b;
  const TermPointer left = beside(leader, a, a_terms);
  const TermPointer right = beside(leader, b, b_terms);
  const DType type = widened(model.dtype());
  const TermPointer rows = partials(*left, astype(model, type), [&] {
    return matmul(astype(left->my_part(), type), astype(right->my_part(), type));
  });
  return Distributed(dsl::replicated(a->network, combined(rows, add_rows, model)));
}

}  // namespace

Distributed sum(const Distributed& x, const SumOptions& options) {
  return reduced(x, sum, options);
}
Distributed prod(const Distributed& x, const SumOptions& options) {
  return reduced(x, prod, options);
}
Distributed min(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, min, options);
}
Distributed max(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, max, options);
}
Distributed any(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, any, options);
}
Distributed all(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, all, options);
}
Distributed logsumexp(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, logsumexp, options);
}
Distributed count_nonzero(const Distributed& x, const ReduceOptions& options) {
  return reduced(x, count_nonzero, options, add_rows);
}
Distributed argmin(const Distributed& x, const SearchOptions& options) {
  return searched(x, argmin, min, options);
}
Distributed argmax(const Distributed& x, const SearchOptions& options) {
  return searched(x, argmax, max, options);
}

Distributed mean(const Distributed& x, const ReduceOptions& options) {
  const Unary whole = [=](const Array& part) { return mean(part, options); };
  const DType type = tried(whole, x.term()).dtype();
  if (!crosses(*x.term(), options.axis))
    return within_parts(x.term(), whole, options.axis, options.keepdims);
  return astype(
      sum(x, {options.axis, widened(type), options.keepdims}) / count_along(x, options.axis), type);
}

Distributed var(const Distributed& x, const VarianceOptions& options) {
  const Unary whole = [=](const Array& part) { return var(part, options); };
  const DType type = tried(whole, x.term()).dtype();
  if (!crosses(*x.term(), options.axis))
    return within_parts(x.term(), whole, options.axis, options.keepdims);
  const Distributed wide = astype(x, widened(x.dtype()));
  const Distributed distances = abs(wide - mean(wide, {options.axis, true}));
  const double freedom = static_cast<double>(count_along(x, options.axis)) - options.correction;
  return astype(sum(square(distances), {.axis = options.axis, .keepdims = options.keepdims}) /
                    (freedom > 0 ? freedom : NAN),
                type);
}

Distributed std(const Distributed& x, const VarianceOptions& options) {
  const DType type = tried([=](const Array& part) { return var(part, options); }, x.term()).dtype();
  return astype(sqrt(var(astype(x, widened(x.dtype())), options)), type);
}

Distributed matmul(const Distributed& x1, const Distributed& x2) {
  return product(x1.term(), x2.term());
}
Distributed matmul(const Distributed& x1, const Array& x2) {
  return product(x1.term(), dsl::replicated(x1.term()->network, x2));
}
Distributed matmul(const Array& x1, const Distributed& x2) {
  return product(dsl::replicated(x2.term()->network, x1), x2.term());
}

Array scatter_add(const Array& x, const Distributed& index, const AnyOperand& value) {
  const TermPointer& places = index.term();
  if (!jit::is_integer(index.dtype()))
    fail<TypeError>("scatter_add: a distributed index holds integers, not {}",
                    to_string(index.dtype()));
  TermPointer values = term_for("scatter_add", value, *dsl::replicated(places->network, x));
  const Array none = zeros_like(x);
  std::ignore = scatter_add(none, places->model, values->model);
  if (!places->axis) return scatter_add(x, places->part, gathered(*values));

  Shape chosen = index.shape();
  for (int axis = 1; axis < x.ndim(); ++axis) chosen.push_back(x.shape()[axis]);
  const std::optional<int> own = aligned(values, chosen, *places->axis).axis;
  values = own ? beside(places, values, *own) : dsl::replicated(places->network, gathered(*values));
  settle(*places, dsl::Settling::pending);
  // Totals and counts are often made from one index, and each exchange would compute it again.
  std::ignore = dsl::evaluated([&] { return places->my_part(); });
  const TermPointer rows =
      partials(*places, x, [&] { return scatter_add(none, places->my_part(), values->my_part()); });
  return x + combined(rows, add_rows, x);
}

}  // namespace ingot
