// The one operation behind `scan`, `while_loop` and `fori_loop`.
//
// Its operands are the carried values, the sequences, and what its body captured. The body takes
// those, with one item of each sequence. It gives the next carried values, and then an item for
// each sequence of results.
#pragma once

#include "dsl/control/batching.h"

namespace ingot::dsl {

struct LoopShape {
  std::size_t carries = 0;
  std::size_t sequences = 0;
  /// Without one, the first carried value is a bool that says whether to take another step.
  std::optional<std::int64_t> length = {};
  bool reverse = false;
};

class Loop final : public Memberwise {
 public:
  Loop(Body body, LoopShape shape) : body(std::move(body)), shape(shape) {}

  [[nodiscard]] std::vector<Form> results() const override;
  [[nodiscard]] Arrays lower(const Arrays& operands) const override;
  [[nodiscard]] Arrays lower_batched(const Arrays& operands, const Batch& batch) const override;
  [[nodiscard]] Arrays batched(const Arrays& operands, const Batch& batch) const override;
  [[nodiscard]] Arrays push_forward(const Arrays& operands, const Maybes& tangents) const override;
  [[nodiscard]] Arrays pull_back(const Arrays& operands, const Arrays& results,
                                 const Maybes& cotangents, const Flags& wanted) const override;
  [[nodiscard]] std::shared_ptr<const Operation> with_residuals() const override;

  [[nodiscard]] std::size_t first_capture() const { return shape.carries + shape.sequences; }

  Body body;
  LoopShape shape;

 private:
  /// With no loop in the graph, so that the checking mode sees each operation.
  [[nodiscard]] Arrays step_by_step(const Arrays& operands) const;
  /// One loop, whose every step takes all the members.
  [[nodiscard]] Arrays in_lockstep(const Arrays& operands, const Batch& batch) const;
  /// Gives a flag to each carried value that comes to depend on a parameter that has one.
  [[nodiscard]] Flags spread_through_steps(Flags parameters) const;
  [[nodiscard]] Flags inexact_parameters() const;
  /// A flag for each parameter, but for the carried values that affect no result with a cotangent.
  [[nodiscard]] Flags reached_by(const Maybes& cotangents) const;

  /// The carried values that its last results hold, as they were before each step.
  std::optional<Flags> kept_;
};

/// Checks the body's carried values, and runs the loop. `operands` lacks the captures.
Arrays run_loop(std::string_view caller, Closure closure, LoopShape shape, const Arrays& operands);

/// The same for a function, which it records.
Arrays run_loop(const detail::ArrayFunction& step, LoopShape shape, const Arrays& carries,
                const Arrays& sequences = {});

}  // namespace ingot::dsl
