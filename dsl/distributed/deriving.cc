#include "dsl/distributed/deriving.h"

#include "dsl/core/checker.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"

namespace ingot::dsl {
namespace {

/// A term is settled before a loop can make it deeper than this.
constexpr int most_depth = 256;

/// The rows `first`, `first + step` and so on.
struct Progression {
  Progression(const Slice& slice, std::int64_t extent)
      : step(std::clamp(slice.step, -extent - 1, extent + 1)) {
    const auto [start, stop] = ends_of(slice, extent);
    first = start;
    count = INT64_MAX;
    count = before(stop);
  }

  /// How many come before it reaches a row.
  [[nodiscard]] std::int64_t before(std::int64_t row) const {
    const std::int64_t distance = std::max<std::int64_t>(step > 0 ? row - first : first - row, 0);
    return std::min(jit::ceil_divide(distance, std::abs(step)), count);
  }
  /// Which of its members lie in these rows.
  [[nodiscard]] Rows within(Rows rows) const {
    return step > 0 ? Rows{before(rows.begin), before(rows.end)}
                    : Rows{before(rows.end - 1), before(rows.begin - 1)};
  }
  /// The rows that some members reach over.
  [[nodiscard]] Rows reach(Rows members) const {
    const auto [low, high] =
        std::minmax({first + members.begin * step, first + (members.end - 1) * step});
    return {low, high + 1};
  }
  /// Its members, in rows that they reach over.
  [[nodiscard]] Slice across(Rows rows) const {
    if (step > 0) return {rows.begin, rows.end, step};
    return {rows.end - 1, rows.begin > 0 ? std::optional<Integer>(rows.begin - 1) : std::nullopt,
            step};
  }

  std::int64_t step;
  std::int64_t first;
  std::int64_t count;
};

TermPointer derived(const Array& model, int axis, Bounds bounds, std::vector<Term::Source> sources,
                    Term::Combine combine) {
  TermPointer term = new_term(sources[0].term->network, model, axis, std::move(bounds));
  term->depth = 1;
  bool is_local = true;
  for (const auto& [source, rows] : sources) {
    if (source->network != term->network)
      fail<ArgumentError>("distributed arrays of two networks cannot be combined");
    term->depth = std::max(term->depth, source->depth + 1);
    is_local &=
        !rows && (source->is_settled() ? source->bounds == term->bounds : source->sources.empty());
  }
  term->sources = std::move(sources);
  term->combine = std::move(combine);
  if (is_local || term->depth > most_depth || Checker::is_on())
    settle(*term, Checker::is_on() ? Settling::pending : Settling::overlapped);
  return term;
}

Array with_extent(const Term& term, std::int64_t extent) { return term.zeros_for({0, extent}); }

}  // namespace

Array tried_on(const ArrayFunction& f, const std::vector<TermPointer>& terms) {
  const Checking unchecked(false);
  std::vector<Array> models(terms.size());
  std::ranges::transform(terms, models.begin(), &Term::model);
  return f(models);
}

Aligned aligned(const TermPointer& term, const Shape& shape, int axis) {
  const int own = axis - (shape.size() - term->model.ndim());
  return {term,
          own >= 0 && term->model.shape()[own] == shape[axis] ? std::optional(own) : std::nullopt};
}

TermPointer mapped(const ArrayFunction& f, const std::vector<Aligned>& operands,
                   std::optional<int> axis) {
  std::vector<TermPointer> terms(operands.size());
  std::ranges::transform(operands, terms.begin(), &Aligned::term);
  const Array model = tried_on(f, terms);
  const auto leader = std::ranges::find_if(
      operands, [](const Aligned& each) { return each.axis && each.axis == each.term->axis; });
  if (axis && (*axis >= model.ndim() || model.shape()[*axis] != leader->term->extent())) {
    fail<ShapeError>(
        "map_parts: the function must keep the extent {} of the split axis {}, but gives shape {}",
        leader->term->extent(), *axis, to_string(model.shape()));
  }

  std::vector<Term::Source> sources;
  std::vector<std::optional<Array>> wholes;
  for (const auto& [term, own] : operands) {
    wholes.push_back(axis && own ? std::nullopt : std::optional(gathered(*term)));
    if (!wholes.back()) sources.push_back({split_along(term, *own, leader->term->bounds)});
  }
  const auto combine = [f, wholes](Rows /*rows*/, const std::vector<Array>& parts) {
    std::vector<Array> given;
    given.reserve(wholes.size());
    for (auto part = parts.begin(); const std::optional<Array>& whole : wholes)
      given.push_back(whole ? *whole : *part++);
    return f(given);
  };
  return axis ? derived(model, *axis, leader->term->bounds, std::move(sources), combine)
              : replicated(terms[0]->network, combine({}, {}));
}

TermPointer mapped(const std::function<Array(const Array&)>& f, const TermPointer& x,
                   std::optional<int> axis) {
  return mapped([f](const std::vector<Array>& parts) { return f(parts[0]); }, {{x, x->axis}}, axis);
}

TermPointer sliced(const TermPointer& x, const Slice& slice) {
  const Progression chosen(slice, x->extent());
  if (chosen.count == x->extent() && chosen.step == 1) return x;
  limit_halos(*x);
  Bounds bounds = even_bounds(chosen.count, x->network->size());
  if (chosen.step > 0)
    std::ranges::transform(x->bounds, bounds.begin(),
                           std::bind_front(&Progression::before, chosen));
  std::vector<Index> stepping(*x->axis, Slice{});
  stepping.emplace_back(Slice{{}, {}, chosen.step});
  return derived(with_extent(*x, chosen.count), *x->axis, bounds,
                 {{x, std::bind_front(&Progression::reach, chosen)}},
                 [stepping](Rows /*rows*/, const std::vector<Array>& parts) {
                   return parts[0](std::span(stepping));
                 });
}

TermPointer chained(const std::vector<TermPointer>& terms, const Bounds& bounds) {
  const int axis = *terms[0]->axis;
  const auto join = [axis](const std::vector<Array>& parts) {
    return concat(parts, {.axis = axis});
  };
  std::vector<Term::Source> sources;
  for (std::int64_t start = 0; const TermPointer& term : terms) {
    const Rows own = {start, start + term->extent()};
    sources.push_back({term, [own](Rows rows) { return (rows & own) - own.begin; }});
    start = own.end;
  }
  return derived(tried_on(join, terms), axis, bounds, std::move(sources),
                 [join](Rows /*rows*/, const auto& parts) { return join(parts); });
}

TermPointer overwritten(const TermPointer& x, const Slice& slice, const Aligned& value,
                        const Put& put) {
  const Progression chosen(slice, x->extent());
  std::vector<Term::Source> sources = {{x}};
  std::optional<Array> whole;
  if (value.axis) {
    sources.push_back(
        {split_along(value.term, *value.axis, even_bounds(chosen.count, x->network->size())),
         std::bind_front(&Progression::within, chosen)});
  } else {
    whole = gathered(*value.term);
  }
  return derived(x->model, *x->axis, x->bounds, std::move(sources),
                 [=](Rows rows, const std::vector<Array>& parts) {
                   Array result = parts[0];
                   if (const Rows members = chosen.within(rows); !members.empty())
                     put(result, chosen.across(chosen.reach(members) - rows.begin),
                         whole.value_or(parts.back()));
                   return result;
                 });
}

TermPointer term_for(std::string_view caller, const AnyOperand& operand, const Term& other) {
  if (const auto* term = std::get_if<TermPointer>(&operand.value)) return *term;
  const auto* const array = std::get_if<Array>(&operand.value);
  return replicated(
      other.network,
      array != nullptr ? *array : converted(caller, std::get<Scalar>(operand.value), other.model));
}

}  // namespace ingot::dsl
