#include "dsl/text/liveness.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

namespace ingot::text {
namespace {

/// The analysis keeps one bit for each register at each jump.
constexpr std::size_t max_bits = std::size_t{1} << 28;

class RegisterSet {
 public:
  explicit RegisterSet(std::size_t registers) : words_((registers + 63) / 64) {}

  [[nodiscard]] bool contains(Register index) const {
    return (words_[index / 64] & bit(index)) != 0;
  }
  void insert(Register index) { words_[index / 64] |= bit(index); }
  void erase(Register index) { words_[index / 64] &= ~bit(index); }
  void insert(const RegisterSet& other) {
    for (std::size_t k = 0; k < words_.size(); ++k) words_[k] |= other.words_[k];
  }

  [[nodiscard]] std::vector<Register> without(const RegisterSet& other) const {
    std::vector<Register> rest;
    for (std::size_t k = 0; k < words_.size(); ++k) {
      for (std::uint64_t word = words_[k] & ~other.words_[k]; word != 0; word &= word - 1) {
        rest.push_back((k * 64) + std::countr_zero(word));
      }
    }
    return rest;
  }

  std::vector<std::uint64_t> words() && { return std::move(words_); }

  friend bool operator==(const RegisterSet&, const RegisterSet&) = default;

 private:
  static std::uint64_t bit(Register index) { return std::uint64_t{1} << index % 64; }

  std::vector<std::uint64_t> words_;
};

class Liveness {
 public:
  explicit Liveness(Code& code) : code_(code) {
    const std::size_t registers = code.variables.size();
    std::size_t bits = 0;
    for (std::size_t index = 0; index < code.instructions.size(); ++index) {
      Instruction& instruction = code.instructions[index];
      if (!jumps(instruction.opcode)) continue;
      at_targets_.try_emplace(index + instruction.distance, registers);
      bits += registers;
      if (bits > max_bits) {
        code.source.refuse(instruction.position, "the program has too many branches and names");
      }
      if (instruction.opcode != Opcode::next) continue;
      instruction.loop = code.loops.size();
      code.loops.emplace_back();
    }
  }

  /// Walks the code backwards, and says whether it learnt anything. Results are dropped only once
  /// there is nothing more to learn.
  bool sweep(bool drop_results) {
    bool changed = false;
    RegisterSet live(code_.variables.size());
    for (std::size_t index = code_.instructions.size(); index-- > 0;) {
      Instruction& instruction = code_.instructions[index];
      if (instruction.result != no_register) {
        const bool read = live.contains(instruction.result);
        live.erase(instruction.result);
        if (drop_results && !read) instruction.result = no_register;
      }
      if (jumps(instruction.opcode))
        follow(instruction, at_targets_.at(index + instruction.distance), live);
      mark_uses(instruction, live);
      const auto target = at_targets_.find(index);
      if (target == at_targets_.end() || target->second == live) continue;
      target->second = live;
      changed = true;
    }
    code_.live_at_start = live.without(RegisterSet(code_.variables.size()));
    return changed;
  }

  void keep() && {
    for (auto& [target, live] : at_targets_) code_.live_at[target] = std::move(live).words();
  }

 private:
  void follow(const Instruction& jump, const RegisterSet& at_target, RegisterSet& live) {
    if (jump.opcode == Opcode::next) {
      code_.loops[jump.loop] = {at_target.without(live), live.without(at_target)};
    }
    if (jump.opcode == Opcode::jump) {
      live = at_target;
    } else {
      live.insert(at_target);
    }
  }

  void mark_uses(const Instruction& instruction, RegisterSet& live) {
    for (std::uint32_t k = instruction.use_count; k-- > 0;) {
      Use& use = code_.uses[instruction.first_use + k];
      if (use.constant) continue;
      use.last = !live.contains(use.index);
      live.insert(use.index);
    }
  }

  Code& code_;
  /// The registers that are live on reaching each instruction that a jump goes to.
  std::unordered_map<std::size_t, RegisterSet> at_targets_;
};

}  // namespace

void mark_last_uses(Code& code) {
  Liveness liveness(code);
  for (bool learning = true; learning;) learning = liveness.sweep(false);
  liveness.sweep(true);
  std::move(liveness).keep();
}

}  // namespace ingot::text
