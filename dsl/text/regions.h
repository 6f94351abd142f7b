// Statements that become loops and branches of the graph: an `if` or a `while` whose condition has
// no value yet, and a long `for` over a few numbers. The interpreter runs the block once, on
// placeholders for the variables that it assigns and that are read afterwards.
#pragma once

#include <functional>

#include "dsl/text/code.h"

namespace ingot::text {

/// Whether a condition can be read now.
bool is_known(const Value& condition);

class Regions {
 public:
  /// Runs from the first instruction until it comes to the second. It gives up after so many.
  using Run =
      std::function<void(const Instruction* from, const Instruction* to, std::int64_t most)>;
  using Registers = std::vector<Value>;

  Regions(const Code& code, std::span<Value> registers, Run run)
      : code_(code), registers_(registers), run_(std::move(run)) {}

  // Each returns the instruction that comes next.
  const Instruction* branch(const Instruction& test, const Array& condition);
  /// The registers were `before` at the loop's head.
  const Instruction* repeat(const Instruction& test, const Registers& before);
  /// The rounds of a `for` from this one on, if they fit one kernel and would give the same bits.
  /// Otherwise it changes nothing, and gives null.
  const Instruction* fold(const Instruction& next, const Value& iterable, std::int64_t first);

 private:
  /// Those that are assigned from `first` to `end`, and are live at `join`.
  [[nodiscard]] std::vector<Register> carried(const Instruction* first, const Instruction* end,
                                              const Instruction* join) const;
  [[nodiscard]] std::vector<Array> arrays_in(const std::vector<Register>& list) const;
  void restore(const Registers& saved, const std::vector<Register>& list = {},
               std::span<const Array> arrays = {});

  const Code& code_;
  std::span<Value> registers_;
  Run run_;
};

}  // namespace ingot::text
