// The forward rule of each kind of node.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/linalg.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/gradient/rules.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::NodeKind;
using jit::Op;
using jit::Procedure;

/// The step's own node on other operands, whose type the result takes.
Array repeated(const Step& step, const Arrays& operands) {
  const Shape shape = step.result.shape();
  const auto indices = [&](int first) { return std::span(step.operands).subspan(first); };
  switch (step.kind) {
    case NodeKind::input: return operands[0].to(step.result.device());
    case NodeKind::copy: return operands[0];
    case NodeKind::reshape: return reshape(operands[0], shape);
    case NodeKind::concat: return join(operands, step.as<jit::ConcatAttributes>().axis);
    case NodeKind::reduce:
      return reduce(Op::add, operands[0], step.as<jit::ReduceAttributes>().axes);
    case NodeKind::scan: return scan(Op::add, operands[0], step.as<jit::ScanAttributes>().axis);
    case NodeKind::segment:
      return segment(Op::add, operands[0], step.operands[1], step.operands[2],
                     step.as<jit::SegmentAttributes>().axis);
    case NodeKind::scatter:
      return scatter(step.op, operands[0], operands[1], indices(2), step.attributes);
    default: return gather(operands[0], indices(1), shape, step.attributes);
  }
}

/// For a step that only moves and adds the elements of its first `tangents.size()` operands.
Change moved(const Step& step, std::span<const MaybeChange> tangents) {
  const auto each = [&](auto present, std::optional<DType> type) {
    Arrays operands;
    for (std::size_t k = 0; k < tangents.size(); ++k)
      operands.push_back(tangents[k] ? present(*tangents[k]) : zeros_like(step.operands[k], type));
    return repeated(step, operands);
  };
  const Array value = each([](const Change& change) { return change.value; }, {});
  if (std::ranges::all_of(tangents,
                          [](const MaybeChange& change) { return change && !change->mask; }))
    return {value};
  return {value, each(presence, float32) != 0};
}

MaybeChange through_map(const Step& step, const Changes& tangents) {
  MaybeChange total;
  for (int k = 0; k < std::ssize(tangents); ++k) {
    if (!tangents[k]) continue;
    MaybeChange term = tangents[k];
    if (step.op == Op::make_complex) {
      const Array zero = zeros_like(term->value);
      term->value = k == 0 ? make_complex(term->value, zero) : make_complex(zero, term->value);
    } else if (jit::is_complex(term->value.dtype()) &&
               (step.op == Op::real || step.op == Op::imag)) {
      term->value = step.op == Op::real ? real(term->value) : imag(term->value);
    } else {
      term = times_partial(step, k, *term);
    }
    if (term)
      total =
          plus(total, broadcast_change(with_type(*term, step.result.dtype()), step.result.shape()));
  }
  return total;
}

/// The product of the elements before each along an axis.
Array products_before(const Array& x, int axis) {
  return slice_along(cumulative_prod(x, {.axis = axis, .include_initial = true}), axis, 0,
                     x.shape()[axis]);
}

Change through_reduction(const Step& step, const Change& tangent) {
  const Array& x = step.operands[0];
  const auto total = [&](const Change& terms) {
    return moved(step, std::array{MaybeChange(terms)});
  };
  if (step.op == Op::add) return total(tangent);
  if (step.op != Op::multiply) {
    // Ties share the change.
    const Array chosen = x == step.result || isnan(x);
    return times(total(only(tangent, chosen)), 1 / repeated(step, {astype(chosen, x.dtype())}));
  }
  // The product of all the others, without a division, which a 0 would spoil.
  const Shape& axes = step.as<jit::ReduceAttributes>().axes;
  const auto as_rows = [&](const Array& each) {
    return grouped(each, {other_axes(x, axes), axes});
  };
  const Array rows = as_rows(x);
  const Array others = products_before(rows, 1) * flip(products_before(flip(rows, {1}), 1), {1});
  return through(times(through(tangent, as_rows), others), [&](const Array& terms) {
    return reshape(sum(terms, {.axis = 1}), step.result.shape());
  });
}

Change through_scan(const Step& step, const Change& tangent) {
  const Array& x = step.operands[0];
  const int axis = step.as<jit::ScanAttributes>().axis;
  if (step.op == Op::add) return moved(step, std::array{MaybeChange(tangent)});
  if (step.op == Op::multiply)
    return linear_recurrence(x, times(tangent, products_before(x, axis)), axis);
  // Each running limit is the latest element that equals it.
  const Array steps =
      with_trailing_axes(arange(x.shape()[axis], int64, x.device()), x.ndim() - 1 - axis);
  const Array sources = scan(Op::maximum, select(x == step.result || isnan(x), steps, 0), axis);
  return through(tangent, [&](const Array& each) {
    return take_along_axis(each, sources, {axis, IndexMode::clip});
  });
}

/// Where indices repeat, the values that equal the one that was kept share the change.
Change through_competing_puts(const Step& step, const Changes& tangents) {
  const Array& value = step.operands[1];
  const auto indices = std::span(step.operands).subspan(2);
  const auto add_up = [&](const Array& terms) {
    return scatter(Op::add, zeros_like(step.result, terms.dtype()), terms, indices,
                   step.attributes);
  };
  const auto at_targets = [&](const Array& all) {
    return gather(all, indices, value.shape(), step.attributes);
  };
  const Array kept = value == at_targets(step.result) || isnan(value);
  const Array share = 1 / at_targets(add_up(astype(
                              kept, jit::part_type(value.dtype()) == float64 ? float64 : float32)));
  const MaybeChange rest =
      tangents[0] ? moved(step, std::array{tangents[0], MaybeChange()}) : MaybeChange();
  return *plus(rest, through(times(only(*tangents[1], kept), share), add_up, true));
}

MaybeChange through_library(const Step& step, const Changes& tangents) {
  const auto procedure = step.as<jit::LibraryAttributes>().procedure;
  const Array& a = step.operands[0];
  const auto again = [&](std::initializer_list<Array> operands) {
    return call_library(procedure, operands, step.result.dtype(), step.result.shape());
  };
  if (procedure == Procedure::matmul) {
    return plus(tangents[0] ? times_matrix(*tangents[0], step.operands[1], true) : MaybeChange(),
                tangents[1] ? times_matrix(*tangents[1], a, false) : MaybeChange());
  }
  if (procedure == Procedure::solve) {
    const MaybeChange moved_side =
        tangents[0] ? times_matrix(*tangents[0], -step.result, true) : MaybeChange();
    return through_all(*plus(tangents[1], moved_side), 2,
                       [&](const Array& b) { return again({a, b}); });
  }
  if (procedure == Procedure::sort) {
    const Array order = call_library(Procedure::argsort, {a}, int64, a.shape(),
                                     step.as<jit::LibraryAttributes>().option);
    return through(*tangents[0], [&](const Array& rows) { return pick(rows, order); });
  }
  if (is_fourier(procedure))
    return through_all(*tangents[0], 1, [&](const Array& x) { return again({x}); });
  return through_all(*tangents[0], 2,
                     [&](const Array& x) { return factorisation_tangent(step, x); });
}

}  // namespace

MaybeChange push_forward(const Step& step, const Changes& tangents) {
  const bool has_groups = step.kind == NodeKind::segment || step.kind == NodeKind::scatter;
  if (has_groups && step.op != Op::add && step.op != Op::positive)
    return push_through_groups(step, tangents);
  switch (step.kind) {
    case NodeKind::map: return through_map(step, tangents);
    case NodeKind::reduce: return through_reduction(step, *tangents[0]);
    case NodeKind::scan: return through_scan(step, *tangents[0]);
    case NodeKind::library: return through_library(step, tangents);
    case NodeKind::call: return push_through_call(step, tangents);
    case NodeKind::sweep: return push_through_sweep(step, tangents);
    case NodeKind::concat: return moved(step, tangents);
    case NodeKind::scatter:
      return has_competing_puts(step) && tangents[1] ? through_competing_puts(step, tangents)
                                                     : moved(step, std::span(tangents).first(2));
    default: return moved(step, std::span(tangents).first(1));
  }
}

}  // namespace ingot::dsl
