// A call of a body that is differentiated as a whole: by the user's rule, or by doing it again.
#pragma once

#include <ingot/control.h>

#include "dsl/control/batching.h"

namespace ingot::dsl {

class RuledCall final : public Memberwise {
 public:
  /// With no rule it is a checkpoint. A rule covers the arguments, and not what the body captured.
  RuledCall(Body body, std::size_t arguments, detail::DerivativeRule rule)
      : body(std::move(body)), arguments_(arguments), rule_(std::move(rule)) {}

  [[nodiscard]] std::vector<Form> results() const override { return body.result_forms(); }
  [[nodiscard]] Arrays lower(const Arrays& operands) const override {
    return replay(body, operands);
  }
  [[nodiscard]] Arrays lower_batched(const Arrays& operands, const Batch& batch) const override {
    return replay_all_batched(body, operands, batch);
  }
  [[nodiscard]] Arrays batched(const Arrays& operands, const Batch& batch) const override;
  [[nodiscard]] Arrays push_forward(const Arrays& operands, const Maybes& tangents) const override;
  [[nodiscard]] Arrays pull_back(const Arrays& operands, const Arrays& results,
                                 const Maybes& cotangents, const Flags& wanted) const override;

  Body body;

 private:
  /// The user's rule, with zeros for the changes that are absent. Its results are checked.
  [[nodiscard]] Arrays apply_rule(const Arrays& operands, const Maybes& changes) const;
  /// The rule is linear in its changes, so its reverse derivative serves the other direction.
  [[nodiscard]] Arrays transpose_rule(const Arrays& operands, const Maybes& changes,
                                      const Flags& wanted) const;
  void refuse_captures(const Flags& changing) const;

  std::size_t arguments_;
  detail::DerivativeRule rule_;
};

}  // namespace ingot::dsl
