// A graph's op on elements in memory. It is the op's one expansion, as a program of its own.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "backends/cpu/quick/chain.h"
#include "backends/cpu/quick/program.h"
#include "jit/kernel/builder.h"
#include "jit/target/target.h"
#include "runtime/device/immediate.h"

namespace ingot::cpu::quick {

using Operands = std::array<const void*, 3>;

class ElementFunction final : public runtime::ElementLoop {
 public:
  /// For real types. `from` is that of the last operand.
  ElementFunction(Isa isa, const jit::Target& target, jit::Op op, DType from, DType to);

  void operator()(void* out, const Operands& x, Uniforms uniforms, int count) const override {
    const Loop loop = loops_[uniforms];
    loop != nullptr ? loop(out, x[0], x[1], x[2], count) : run_program(out, x, uniforms, count);
  }

 private:
  void run_program(void* out, const Operands& x, Uniforms uniforms, int count) const;

  /// Set if the op is one machine operation.
  std::array<Loop, 8> loops_ = {};
  std::optional<Chain> chain_;
  Program program_;
  /// What each of the program's arguments is, by its place in the list of `run_program`.
  std::vector<int> arguments_;
};

/// Makes each function when it is first used. Any number of threads may use it.
class ElementFunctions {
 public:
  ElementFunctions(Isa isa, const jit::Target& target) : isa_(isa), target_(target) {}
  ElementFunctions(const ElementFunctions&) = delete;
  ElementFunctions& operator=(const ElementFunctions&) = delete;
  ~ElementFunctions();

  [[nodiscard]] Isa isa() const { return isa_; }
  [[nodiscard]] const jit::Target& target() const { return target_; }

  const ElementFunction& of(jit::Op op, DType from, DType to) {
    // Only these two have a choice of result.
    const std::size_t row = op == jit::Op::astype    ? ops + static_cast<int>(to)
                            : op == jit::Op::bitcast ? ops + types + static_cast<int>(to)
                                                     : static_cast<int>(op);
    Entry& entry = entries_[row * types + static_cast<int>(from)];
    const ElementFunction* const known = entry.load(std::memory_order_acquire);
    return known != nullptr ? *known : add(entry, op, from, to);
  }

 private:
  using Entry = std::atomic<const ElementFunction*>;
  static constexpr std::size_t ops = std::size(jit::op_table);
  static constexpr std::size_t types = jit::all_types.size();

  const ElementFunction& add(Entry& entry, jit::Op op, DType from, DType to);

  Isa isa_;
  const jit::Target& target_;
  std::array<Entry, (ops + 2 * types) * types> entries_ = {};
};

}  // namespace ingot::cpu::quick
