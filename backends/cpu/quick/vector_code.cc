#include "backends/cpu/quick/vector_code.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace ingot::cpu::quick {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers
using Xbyak::Ymm;

constexpr int registers = 16;
constexpr int vector_bytes = 32;
/// A value takes up to so many registers, whose instructions hide each other's latency.
constexpr int most_parts = 2;
/// Cycles stay in the last registers, if that leaves room for so many other values.
constexpr int least_slots = 4;

// The function's arguments, its counter, and what is left of that after whole periods.
constexpr Xbyak::Reg64 table = rdi;
constexpr Xbyak::Reg64 count = rsi;
constexpr Xbyak::Reg64 done = rdx;
constexpr Xbyak::Reg64 phase = r10;

Xbyak::Address entry(Place place) { return ptr[table + sizeof(void*) * place]; }
Ymm held_in(int vector) { return Ymm(registers - 1 - vector); }

}  // namespace

/// One step of the loop. Values are given slots of `parts` registers as they come, and if none is
/// free, the one that is needed last goes to the stack. The stack's first vectors are the
/// invariants.
class VectorCode::Body {
 public:
  struct Form {
    int parts;
    bool is_one_element = false;
    /// The cycles that are in registers. The step then starts at this vector of a period.
    std::span<const Memory> held = {};
    int first = 0;
  };

  Body(const VectorCode& code, Assembler& assembler, const Form& form)
      : code_(code),
        x_(assembler),
        form_(form),
        moves_(assembler, code.lane_bytes_, form.is_one_element),
        values_(code.instructions_.size()),
        slots_((registers - form.held.size() * code.period_vectors()) / form.parts, none) {
    for (Value id = 0; id < std::ssize(values_); ++id) {
      if (instruction(id).is_invariant()) values_[id].home = stack_vectors_++;
    }
    for (auto id = static_cast<Value>(values_.size()); id-- > 0;) {
      for (const Value operand : instruction(id).operands) {
        if (operand != none) values_[operand].uses.push_back(id);
      }
    }
  }

  /// Returns how many vectors of stack it needs.
  int emit() && {
    for (Value id = 0; id < std::ssize(values_); ++id) {
      if (!instruction(id).is_invariant()) emit(id);
    }
    return stack_vectors_;
  }

 private:
  struct State {
    /// The instructions that will read it, with the next at the back.
    std::vector<Value> uses;
    int slot = -1;
    /// Its first vector on the stack, if it is there.
    int home = -1;
  };
  using Kind = Instruction::Kind;

  [[nodiscard]] const Instruction& instruction(Value id) const { return code_.instructions_[id]; }
  [[nodiscard]] Ymm register_of(Value id, int part) const {
    return Ymm(id == none ? 0 : values_[id].slot * form_.parts + part);
  }
  [[nodiscard]] Xbyak::Address home_of(Value id, int part) const {
    const std::size_t vector = values_[id].home + (instruction(id).is_invariant() ? 0 : part);
    return ptr[rsp + vector * vector_bytes];
  }

  void leave_slot(Value id) {
    if (values_[id].slot >= 0) slots_[std::exchange(values_[id].slot, -1)] = none;
  }

  void spill(Value id) {
    if (values_[id].home < 0) {
      values_[id].home = std::exchange(stack_vectors_, stack_vectors_ + form_.parts);
      for (int part = 0; part < form_.parts; ++part)
        x_.vmovaps(home_of(id, part), register_of(id, part));
    }
    leave_slot(id);
  }

  /// The operands of the instruction at hand are needed soonest, and so stay.
  void take_slot(Value id) {
    const auto slot = std::ranges::max_element(slots_, {}, [&](Value held) {
      return held == none ? INT32_MAX : values_[held].uses.back();
    });
    if (*slot != none) spill(*slot);
    *slot = id;
    values_[id].slot = static_cast<int>(slot - slots_.begin());
  }

  void fetch(Value id) {
    if (id == none || values_[id].slot >= 0) return;
    take_slot(id);
    for (int part = 0; part < form_.parts; ++part)
      x_.vmovaps(register_of(id, part), home_of(id, part));
  }

  void emit(Value id) {
    const Instruction& each = instruction(id);
    const auto [first, second, last] = each.operands;
    fetch(first);
    fetch(second);
    if (first != none && values_[first].uses.size() == 1) {
      values_[id].slot = values_[first].slot;
    } else if (each.kind != Kind::store || moves_.needs_spare(each.memory.bytes)) {
      take_slot(id);
    }
    for (int part = 0; part < form_.parts; ++part) {
      const auto with = [&](const Xbyak::Operand& third) {
        each.emit(x_, {register_of(id, part), register_of(first, part), register_of(second, part),
                       third});
      };
      each.kind != Kind::compute                ? move(id, part)
      : last == none || values_[last].slot >= 0 ? with(register_of(last, part))
                                                : with(home_of(last, part));
    }
    for (const Value operand : each.operands) {
      if (operand == none) continue;
      values_[operand].uses.pop_back();
      if (values_[operand].uses.empty()) leave_slot(operand);
    }
    if (values_[id].slot >= 0) slots_[values_[id].slot] = id;
    if (values_[id].uses.empty()) leave_slot(id);
  }

  /// A load or a store.
  void move(Value id, int part) {
    const auto& [place, bytes, is_cycle] = instruction(id).memory;
    const Value stored = instruction(id).operands[0];
    const Ymm lanes = register_of(stored != none ? stored : id, part);
    const int vector = form_.first + part;
    if (const auto cycle = std::ranges::find(form_.held, place, &Memory::place);
        cycle != form_.held.end()) {
      const Ymm own =
          held_in(static_cast<int>(cycle - form_.held.begin()) * code_.period_vectors() + vector);
      return stored != none ? x_.vmovaps(own, lanes) : x_.vmovaps(lanes, own);
    }
    if (part == 0) x_.mov(rax, entry(place));
    const std::size_t skipped = vector * vector_bytes / code_.lane_bytes_ * bytes;
    const Xbyak::Address memory = ptr[rax + (is_cycle ? phase : done) * bytes + skipped];
    if (stored == none) return moves_.load(lanes, memory, bytes);
    moves_.store(memory, bytes, lanes, moves_.needs_spare(bytes) ? register_of(id, part) : lanes);
  }

  const VectorCode& code_;
  Assembler& x_;
  Form form_;
  LaneMoves moves_;
  std::vector<State> values_;
  std::vector<Value> slots_;
  int stack_vectors_ = 0;
};

VectorCode::Value VectorCode::append(Instruction instruction) {
  instructions_.push_back(std::move(instruction));
  return static_cast<Value>(instructions_.size() - 1);
}

VectorCode::Value VectorCode::add(Emit emit, Value first, Value second, Value last) {
  return append({Instruction::Kind::compute, {first, second, last}, std::move(emit)});
}

VectorCode::Value VectorCode::load(const Memory& memory) {
  return append({.kind = Instruction::Kind::load, .memory = memory});
}

void VectorCode::store(const Memory& memory, Value value) {
  append({Instruction::Kind::store, {value, none, none}, {}, memory});
}

VectorCode::Value VectorCode::uniform(const Memory& memory) {
  return append({.kind = Instruction::Kind::uniform, .memory = memory});
}

VectorCode::Value VectorCode::constant(std::uint64_t bits) {
  const auto known = std::ranges::find_if(instructions_, [&](const Instruction& each) {
    return each.kind == Instruction::Kind::constant && each.bits == bits;
  });
  return known != instructions_.end() ? static_cast<Value>(known - instructions_.begin())
                                      : append({.kind = Instruction::Kind::constant, .bits = bits});
}

/// Fills ymm0 with it.
void VectorCode::set_up(Assembler& x, const Instruction& invariant) const {
  const auto fill = [&](const Xbyak::Operand& from, int bytes) {
    bytes == sizeof(double) ? x.vpbroadcastq(ymm0, from) : x.vpbroadcastd(ymm0, from);
  };
  if (invariant.kind == Instruction::Kind::constant) {
    x.mov(rax, invariant.bits);
  } else {
    x.mov(rax, entry(invariant.memory.place));
    if (invariant.memory.bytes > 1) return fill(ptr[rax], invariant.memory.bytes);
    x.movzx(eax, byte[rax]);
    x.neg(rax);
  }
  x.vmovq(xmm0, rax);
  fill(xmm0, lane_bytes_);
}

int VectorCode::period_vectors() const { return period_ * lane_bytes_ / vector_bytes; }

std::vector<VectorCode::Memory> VectorCode::cycles() const {
  std::vector<Memory> all;
  for (const Instruction& each : instructions_) {
    if (each.memory.is_cycle && std::ranges::count(all, each.memory.place, &Memory::place) == 0)
      all.push_back(each.memory);
  }
  return all;
}

void VectorCode::move_cycles(Assembler& x, std::span<const Memory> held, bool is_load) const {
  const LaneMoves moves(x, lane_bytes_, false);
  for (int next = 0; const Memory& cycle : held) {
    x.mov(rax, entry(cycle.place));
    for (int vector = 0; vector < period_vectors(); ++vector) {
      const std::size_t skipped = vector * vector_bytes / lane_bytes_ * cycle.bytes;
      const Ymm own = held_in(next++);
      is_load ? moves.load(own, ptr[rax + skipped], cycle.bytes)
              : moves.store(ptr[rax + skipped], cycle.bytes, own, own);
    }
  }
}

// There are three loops, each of which takes what it can: several vectors at a step, then one, and
// then one element. So no memory is touched beyond the count.
void VectorCode::assemble(Assembler& x) const {
  x.push(rbp);
  x.mov(rbp, rsp);
  x.sub(rsp, INT32_MAX);
  const std::size_t stack_size_at = x.getSize() - sizeof(std::int32_t);
  x.and_(rsp, -vector_bytes);
  LaneMoves::set_up(x);
  for (std::size_t home = 0; const Instruction& each : instructions_) {
    if (!each.is_invariant()) continue;
    set_up(x, each);
    x.vmovaps(ptr[rsp + vector_bytes * home++], ymm0);
  }
  x.xor_(done, done);

  const std::vector<Memory> all = cycles();
  const int lanes = vector_bytes / lane_bytes_;
  int stack_vectors = 0;
  const auto loop = [&](int step, Body::Form form) {
    Xbyak::Label body;
    Xbyak::Label test;
    x.jmp(test, Assembler::T_NEAR);
    x.L(body);
    if (all.size() > form.held.size()) {
      x.mov(phase, done);
      x.and_(phase, period_ - 1);
    }
    for (; form.first * lanes < step; form.first += form.parts)
      stack_vectors = std::max(stack_vectors, Body(*this, x, form).emit());
    x.add(done, step);
    x.L(test);
    x.lea(rax, ptr[done + step]);
    x.cmp(rax, count);
    x.jle(body);
  };
  const int parts = std::min(
      (registers - static_cast<int>(all.size()) * period_vectors()) / least_slots, most_parts);
  const std::span held(all.data(), parts > 0 ? all.size() : 0);
  move_cycles(x, held, true);
  held.empty() ? loop(most_parts * lanes, {.parts = most_parts})
               : loop(period_, {.parts = parts, .held = held});
  move_cycles(x, held, false);
  loop(lanes, {.parts = 1});
  loop(1, {.parts = 1, .is_one_element = true});
  x.vzeroupper();
  x.leave();
  x.ret();
  x.rewrite(stack_size_at, static_cast<std::uint64_t>(stack_vectors) * vector_bytes,
            sizeof(std::int32_t));
}

}  // namespace ingot::cpu::quick
