// The operation behind `cond`. Its operands are the predicate, and what each of its arms captured.
#pragma once

#include "dsl/control/body.h"

namespace ingot::dsl {

class Branch final : public Operation {
 public:
  Branch(Body if_true, Body if_false)
      : if_true_(std::move(if_true)), if_false_(std::move(if_false)) {}

  [[nodiscard]] std::vector<Form> results() const override { return if_true_.result_forms(); }
  [[nodiscard]] Arrays lower(const Arrays& operands) const override;
  [[nodiscard]] Arrays batched(const Arrays& operands, const Batch& batch) const override;
  [[nodiscard]] Arrays push_forward(const Arrays& operands, const Maybes& tangents) const override;
  [[nodiscard]] Arrays pull_back(const Arrays& operands, const Arrays& results,
                                 const Maybes& cotangents, const Flags& wanted) const override;

  [[nodiscard]] const Body& arm(bool which) const { return which ? if_true_ : if_false_; }

  /// An arm's part of a list that has an item for each operand.
  template <class List>
  [[nodiscard]] auto captures_of(bool which, const List& list) const {
    return part_of(list, which ? 1 : 1 + if_true_.parameters.size(), arm(which).parameters.size());
  }

 private:
  /// As a function of all the operands.
  [[nodiscard]] detail::ArrayFunction function_of(bool which) const;

  Body if_true_;
  Body if_false_;
};

/// Records `arm(true)` and `arm(false)`. The predicate is a bool of rank 0.
Arrays run_branch(const Array& predicate, const std::function<Arrays(bool)>& arm);

}  // namespace ingot::dsl
