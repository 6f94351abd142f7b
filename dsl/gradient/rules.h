// How a change passes through one step. Every step has a forward rule, which is linear in the
// changes and is made of ordinary operations. So only the operations that those rules use need
// a reverse rule of their own: for the rest it is the forward rule, recorded and then reversed.
#pragma once

#include <algorithm>

#include "dsl/core/history.h"
#include "dsl/gradient/change.h"

namespace ingot::dsl {

/// From a tangent for each operand, of which at least one exists, to the result's.
MaybeChange push_forward(const Step& step, const Changes& tangents);
/// From the result's cotangent to those of the operands that have sources, and no shortcut.
Changes pull_back(const Step& step, const Change& cotangent);

/// Through a whole history, between the arrays that it followed and some that it recorded.
Changes push_forward(const History& history, const Changes& tangents,
                     const std::vector<Array>& results);
Changes pull_back(const History& history, const std::vector<Array>& results,
                  const Changes& cotangents);

/// Applies the transpose of a linear map from the step's operands' tangents.
Changes transposed(const Step& step, const std::function<Changes(const Changes&)>& map,
                   const Changes& cotangents);

/// Whether a scatter may put several changing values in one place.
inline bool has_competing_puts(const Step& step) {
  return step.op == jit::Op::positive && step.sources[1] >= 0 &&
         std::any_of(step.operands.begin() + 2, step.operands.end(),
                     [](const Array& index) { return index.size() > 1; });
}

/// Of a segment, or a scatter that combines, with any op but `add`.
Change push_through_groups(const Step& step, const Changes& tangents);
/// For each element of a segment's operand, the element of `totals` that it went into, or 0.
Array spread_over_segments(const Step& step, const Array& totals);

/// Multiplies by the derivative of a map by its operand `k`. Types and shapes may yet need
/// changing.
MaybeChange times_partial(const Step& step, int k, const Change& change);

/// The transpose of a view of an array of this shape.
Change undo_view(const Change& cotangent, const Shape& shape, const jit::ViewAttributes& view);

/// `total` plus that transpose, as an update of just the view's elements. Nothing unless those are
/// few and distinct.
MaybeChange add_into_view(const Change& total, const Change& cotangent,
                          const jit::ViewAttributes& view);

/// Of the packed result of one of LAPACK's procedures with one operand.
Array factorisation_tangent(const Step& step, const Array& tangent);

MaybeChange push_through_call(const Step& step, const Changes& tangents);
MaybeChange push_through_sweep(const Step& step, const Changes& tangents);
Changes pull_through_sweep(const Step& step, const Change& cotangent);
/// Solves `y[i] = factors[i] * y[i - 1] + terms[i]` along an axis, from nothing before the first.
Change linear_recurrence(const Array& factors, const Change& terms, int axis);

}  // namespace ingot::dsl
