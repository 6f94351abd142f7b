#include "backends/cpu/quick/vector_code.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace ingot::cpu::quick {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers
using Xbyak::Xmm;
using Xbyak::Ymm;

constexpr int registers = 16;
constexpr int vector_bytes = 32;
/// A value takes up to so many registers, whose instructions hide each other's latency.
constexpr int most_parts = 2;

// The function's arguments, and its counter.
constexpr Xbyak::Reg64 table = rdi;
constexpr Xbyak::Reg64 count = rsi;
constexpr Xbyak::Reg64 done = rdx;

Xbyak::Address entry(Place place) { return ptr[table + sizeof(void*) * place]; }

}  // namespace

/// One step of the loop. Values are given slots of `parts` registers as they come, and if none is
/// free, the one that is needed last goes to the stack. The stack's first vectors are the
/// invariants.
class VectorCode::Body {
 public:
  Body(const VectorCode& code, Assembler& assembler, int parts, bool is_one_element)
      : code_(code),
        x_(assembler),
        parts_(parts),
        is_one_element_(is_one_element),
        values_(code.instructions_.size()),
        slots_(registers / parts, none) {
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
    return Ymm(id == none ? 0 : values_[id].slot * parts_ + part);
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
      values_[id].home = std::exchange(stack_vectors_, stack_vectors_ + parts_);
      for (int part = 0; part < parts_; ++part)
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
    for (int part = 0; part < parts_; ++part) x_.vmovaps(register_of(id, part), home_of(id, part));
  }

  void emit(Value id) {
    const Instruction& each = instruction(id);
    const auto [first, second, last] = each.operands;
    fetch(first);
    fetch(second);
    if (first != none && values_[first].uses.size() == 1) {
      values_[id].slot = values_[first].slot;
    } else if (each.kind != Kind::store) {
      take_slot(id);
    }
    if (each.kind != Kind::compute) x_.mov(rax, entry(each.place));
    for (int part = 0; part < parts_; ++part) {
      const Ymm out = register_of(each.kind == Kind::store ? first : id, part);
      if (each.kind == Kind::compute) {
        const auto with = [&](const Xbyak::Operand& third) {
          each.emit(x_, {out, register_of(first, part), register_of(second, part), third});
        };
        last == none || values_[last].slot >= 0 ? with(register_of(last, part))
                                                : with(home_of(last, part));
      } else if (each.is_bool) {
        each.kind == Kind::load ? load_bools(out, part) : store_bools(out, part);
      } else {
        move_lanes(out, part, each.kind == Kind::load);
      }
    }
    for (const Value operand : each.operands) {
      if (operand == none) continue;
      values_[operand].uses.pop_back();
      if (values_[operand].uses.empty()) leave_slot(operand);
    }
    if (values_[id].slot >= 0) slots_[values_[id].slot] = id;
    if (values_[id].uses.empty()) leave_slot(id);
  }

  [[nodiscard]] bool is_wide() const { return code_.lane_bytes_ == sizeof(double); }
  [[nodiscard]] Xbyak::RegExp element(int bytes, int part) const {
    return rax + done * bytes +
           static_cast<std::size_t>(part * vector_bytes / code_.lane_bytes_ * bytes);
  }

  void move_lanes(const Ymm& lanes, int part, bool is_load) {
    const Xbyak::Address memory = ptr[element(code_.lane_bytes_, part)];
    const Xmm low(lanes.getIdx());
    if (!is_one_element_) return is_load ? x_.vmovups(lanes, memory) : x_.vmovups(memory, lanes);
    if (is_wide()) return is_load ? x_.vmovsd(low, memory) : x_.vmovsd(memory, low);
    is_load ? x_.vmovss(low, memory) : x_.vmovss(memory, low);
  }

  /// As 0 or 1.
  void load_bools(const Ymm& lanes, int part) {
    if (!is_one_element_) {
      const Xbyak::Address memory = ptr[element(1, part)];
      return is_wide() ? x_.vpmovzxbq(lanes, memory) : x_.vpmovzxbd(lanes, memory);
    }
    x_.movzx(ecx, byte[element(1, part)]);
    x_.vmovd(Xmm(lanes.getIdx()), ecx);
  }

  // A multiplication spreads four of the lanes' sign bits over four bytes.
  void store_bools(const Ymm& lanes, int part) {
    is_wide() ? x_.vmovmskpd(r8d, lanes) : x_.vmovmskps(r8d, lanes);
    const std::size_t bytes = is_one_element_ ? 1 : vector_bytes / code_.lane_bytes_;
    for (std::size_t first = 0; first < bytes; first += 4) {
      if (first > 0) x_.shr(r8d, 4);
      x_.mov(ecx, r8d);
      x_.and_(ecx, 0xf);
      x_.imul(ecx, ecx, 0x00204081);
      x_.and_(ecx, 0x01010101);
      const Xbyak::Address memory = ptr[element(1, part) + first];
      is_one_element_ ? x_.mov(memory, cl) : x_.mov(memory, ecx);
    }
  }

  const VectorCode& code_;
  Assembler& x_;
  int parts_;
  bool is_one_element_;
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

VectorCode::Value VectorCode::load(Place place, bool is_bool) {
  const Value loaded =
      append({.kind = Instruction::Kind::load, .place = place, .is_bool = is_bool});
  if (!is_bool) return loaded;
  const auto exceeds = [is_wide = lane_bytes_ == sizeof(double)](Assembler& x, const Operands& on) {
    is_wide ? x.vpcmpgtq(on.out, on.first, on.last) : x.vpcmpgtd(on.out, on.first, on.last);
  };
  return add(exceeds, loaded, none, constant(0));
}

void VectorCode::store(Place place, bool is_bool, Value value) {
  append({Instruction::Kind::store, {value, none, none}, {}, place, is_bool});
}

VectorCode::Value VectorCode::uniform(Place place, bool is_bool) {
  return append({.kind = Instruction::Kind::uniform, .place = place, .is_bool = is_bool});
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
  const auto fill = [&](const Xbyak::Operand& from) {
    lane_bytes_ == sizeof(double) ? x.vpbroadcastq(ymm0, from) : x.vpbroadcastd(ymm0, from);
  };
  if (invariant.kind == Instruction::Kind::constant) {
    x.mov(rax, invariant.bits);
  } else {
    x.mov(rax, entry(invariant.place));
    if (!invariant.is_bool) return fill(ptr[rax]);
    x.movzx(eax, byte[rax]);
    x.neg(rax);
  }
  x.vmovq(xmm0, rax);
  fill(xmm0);
}

// There are three loops, each of which takes what it can: several vectors at a step, then one, and
// then one element. So no memory is touched beyond the count.
void VectorCode::assemble(Assembler& x) const {
  x.push(rbp);
  x.mov(rbp, rsp);
  x.sub(rsp, INT32_MAX);
  const std::size_t stack_size_at = x.getSize() - sizeof(std::int32_t);
  x.and_(rsp, -vector_bytes);
  for (std::size_t home = 0; const Instruction& each : instructions_) {
    if (!each.is_invariant()) continue;
    set_up(x, each);
    x.vmovaps(ptr[rsp + vector_bytes * home++], ymm0);
  }
  x.xor_(done, done);
  const int lanes = vector_bytes / lane_bytes_;
  int stack_vectors = 0;
  for (const int step : {most_parts * lanes, lanes, 1}) {
    Xbyak::Label body;
    Xbyak::Label test;
    x.jmp(test, Assembler::T_NEAR);
    x.L(body);
    stack_vectors =
        std::max(stack_vectors, Body(*this, x, std::max(step / lanes, 1), step == 1).emit());
    x.add(done, step);
    x.L(test);
    x.lea(rax, ptr[done + step]);
    x.cmp(rax, count);
    x.jle(body);
  }
  x.vzeroupper();
  x.leave();
  x.ret();
  x.rewrite(stack_size_at, static_cast<std::uint64_t>(stack_vectors) * vector_bytes,
            sizeof(std::int32_t));
}

}  // namespace ingot::cpu::quick
