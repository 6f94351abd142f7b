// Does a body for every member of a batch at once. Each kind of node has a rule that gives it one
// more axis, the first:
//
//   %2: float32[1] = reduce<add, 0>(%1)   ->   %2: float32[100, 1] = reduce<add, 1>(%1)
//
// A value that depends on no member stays as it is.
#pragma once

#include "dsl/control/body.h"

namespace ingot::dsl {

/// Which of the body's results depend on the parameters that have a flag.
Flags dependent_results(const Body& body, const Flags& parameters);

/// The results that are dependent have the batch as their first axis.
Arrays replay_batched(const Body& body, std::span<const Array> operands, const Batch& batch);
/// The same, but all of them have it.
Arrays replay_all_batched(const Body& body, std::span<const Array> operands, const Batch& batch);

/// Gives the axis to those that lack it.
Arrays all_batched(Arrays arrays, const Batch& batch);

/// `a` for the members where `condition` holds, and otherwise `b`.
Array select_members(const Array& condition, const Array& a, const Array& b);

/// The arrays, with each member where `is_active` fails replaced by one where it holds. A body can
/// then run for all, and meet no error that it should not.
Arrays only_active(const Array& is_active, Arrays arrays, const Flags& is_batched);

/// An operation that can keep the members of a batch apart, and so needs no rule to join them.
class Memberwise : public Operation {
 public:
  [[nodiscard]] Arrays batched(const Arrays& operands, const Batch& batch) const override;
  /// As `lower`, for a batch.
  [[nodiscard]] virtual Arrays lower_batched(const Arrays& operands, const Batch& batch) const = 0;
};

}  // namespace ingot::dsl
