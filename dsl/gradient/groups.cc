// Tangents of the extremes and the products of groups that are data: the segments of an axis, or
// what a scatter brings to each element.
#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include "dsl/gradient/rules.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"

namespace ingot::dsl {
namespace {

using jit::Op;

/// One operand whose elements are members of the groups.
struct Members {
  Array values;
  /// Combines something of each member into an array with an element for each group.
  std::function<Array(Op, const Array&)> collect;
  /// Gives each member its group's element.
  std::function<Array(const Array&)> spread;
};

std::vector<Members> members_of(const Step& step) {
  const Arrays& all = step.operands;
  if (step.kind == jit::NodeKind::segment) {
    const auto collect = [&](Op op, const Array& x) {
      return segment(op, x, all[1], all[2], step.as<jit::SegmentAttributes>().axis);
    };
    return {{all[0], collect, std::bind_front(spread_over_segments, std::cref(step))}};
  }
  const auto collect = [&](Op op, const Array& x) {
    return scatter(op, full_like(all[0], identity_of(op, x.dtype()), x.dtype()), x,
                   std::span(all).subspan(2), step.attributes);
  };
  const auto spread = [&](const Array& x) {
    return gather(x, std::span(all).subspan(2), all[1].shape(), step.attributes);
  };
  return {{all[0], [](Op /*op*/, const Array& x) { return x; }, std::identity()},
          {all[1], collect, spread}};
}

}  // namespace

Array spread_over_segments(const Step& step, const Array& totals) {
  const int axis = step.as<jit::SegmentAttributes>().axis;
  const Array numbers =
      segment_numbers(step.operands[1], step.operands[2], step.operands[0].shape()[axis], axis);
  return select(numbers >= 0, look_up_along(totals, maximum(numbers, 0), axis),
                zeros({}, totals.dtype(), totals.device()));
}

// Ties share the change. A product's zeros are counted apart, so that nothing is divided by one.
Change push_through_groups(const Step& step, const Changes& tangents) {
  const std::vector<Members> operands = members_of(step);
  const bool multiplies = step.op == Op::multiply;
  const auto is_special = [&](const Members& each) {
    const Array& x = each.values;
    return multiplies ? x == 0 : x == each.spread(step.result) || isnan(x);
  };
  Array count = zeros_like(step.result, int32);
  Array product = ones_like(step.result);
  for (const Members& each : operands) {
    count = count + each.collect(Op::add, astype(is_special(each), int32));
    if (multiplies)
      product = product * each.collect(step.op, select(is_special(each), 1, each.values));
  }
  MaybeChange total;
  for (std::size_t k = 0; const Members& each : operands) {
    const MaybeChange& tangent = tangents[k++];
    if (!tangent) continue;
    const Array special = is_special(each);
    const Array alike = each.spread(count);
    const Change term =
        multiplies
            ? times(*tangent, select(alike > astype(special, int32), 0,
                                     each.spread(product) / select(special, 1, each.values)))
            : times(only(*tangent, special), 1 / astype(maximum(alike, 1), step.result.dtype()));
    total = plus(total, through(term, std::bind_front(each.collect, Op::add), true));
  }
  return total.value_or(Change{zeros_like(step.result)});
}

}  // namespace ingot::dsl
