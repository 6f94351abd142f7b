// An expansion without branches, as a list of calls on one element. A program would spend most of
// such a run on its frame and its addresses.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backends/cpu/quick/loops.h"
#include "jit/kernel/builder.h"

namespace ingot::cpu::quick {

class Chain {
 public:
  /// Nothing unless `result` is a short formula of the operands and of constants.
  static std::optional<Chain> of(Isa isa, jit::Value result, const jit::Values& operands);

  void operator()(void* out, const std::array<const void*, 3>& x) const;

 private:
  static constexpr int most_values = 64;
  static constexpr int first_link = 3;

  /// Without a loop it is a constant.
  struct Link {
    Loop loop;
    std::array<std::uint8_t, 3> operands;
    std::uint64_t constant;
  };

  /// The number of a value, or -1. The first are the operands, whose ids start `ids`.
  int add(Isa isa, jit::Value value, std::vector<jit::ValueId>& ids);

  std::vector<Link> links_;
  /// A bit for each operand that is a bool, which in memory may be any byte.
  unsigned bools_ = 0;
};

}  // namespace ingot::cpu::quick
