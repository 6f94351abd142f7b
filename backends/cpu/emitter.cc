#include "backends/cpu/emitter.h"

#include <algorithm>
#include <array>

#include "backends/cpu/arithmetic.h"
#include "backends/cpu/block_product.h"
#include "backends/cpu/memory.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::cpu {
namespace {

using jit::Code;
using jit::Instruction;
using jit::Op;
using jit::Region;
using jit::ValueId;

Llvm argument(Ir& ir, LLVMTypeRef type, std::int64_t word) {
  return ir.load(type, ir.offset(int64, LLVMGetParam(ir.function(), 0), ir.index(word)), 8);
}

std::vector<Llvm> buffer_pointers(Ir& ir, const jit::Kernel& kernel) {
  std::vector<Llvm> pointers;
  pointers.reserve(kernel.buffers.size());
  const std::vector<std::int64_t> offsets = jit::scratch_offsets(kernel);
  for (const jit::BufferInfo& buffer : kernel.buffers) {
    pointers.push_back(
        buffer.access == jit::Access::scratch
            ? ir.offset(uint8, LLVMGetParam(ir.function(), 3), ir.index(offsets[pointers.size()]))
            : argument(ir, ir.pointer_type(), std::ssize(pointers)));
  }
  return pointers;
}

class Emitter {
 public:
  Emitter(Ir& ir, const jit::Kernel& kernel, Isa isa)
      : ir_(ir),
        kernel_(kernel),
        isa_(isa),
        lanes_(kernel.lanes),
        values_(ir, kernel),
        memory_(ir, kernel, isa, values_, buffer_pointers(ir, kernel)),
        carried_(kernel.regions.size()) {}

  void run() {
    const auto has_access = [&](jit::Access access) {
      return std::ranges::count(kernel_.buffers, access, &jit::BufferInfo::access);
    };
    const std::int64_t first_parameter =
        std::ssize(kernel_.buffers) - has_access(jit::Access::scratch);
    for (ValueId id = 0; id < std::ssize(kernel_.values); ++id) {
      const Instruction& value = kernel_[id];
      if (value.code == Code::constant)
        values_.define(id, ir_.constant(value.type, value.immediate));
      if (value.code != Code::parameter) continue;
      LLVMTypeRef stored = ir_.type(jit::stored_type(value.type));
      Llvm word = argument(ir_, stored, first_parameter + value.immediate);
      values_.define(id, LLVMBuildTruncOrBitCast(ir_.builder(), word, ir_.type(value.type), ""));
    }
    rounds_left_ = ir_.variable(ir_.index(rounds_between_polls));
    ir_.count(LLVMGetParam(ir_.function(), 1), LLVMGetParam(ir_.function(), 2), [&](Llvm group) {
      group_ = group;
      emit_body(kernel_.regions[0]);
    });
    if (has_access(jit::Access::stream) > 0) ir_.intrinsic("llvm.x86.sse.sfence", {}, {});
    LLVMBuildRetVoid(ir_.builder());
  }

 private:
  Llvm op(Op op, DType type, Llvm a, Llvm b) {
    return emit_op(ir_, isa_, op, type, type, std::array{a, b});
  }

  void emit_apply(ValueId id) {
    const Instruction& value = kernel_[id];
    const DType from = kernel_[value.operands.back()].type;
    if (value.op == Op::convert && jit::bytes_of(value.type) >= 4) {
      if (Llvm wide = memory_.load_widened(value.operands[0])) {
        return values_.define(id,
                              emit_op(ir_, isa_, value.op, int32, value.type, std::array{wide}));
      }
    }
    std::vector<Llvm> operands;
    operands.reserve(value.operands.size());
    for (const ValueId operand : value.operands) {
      operands.push_back(values_.is_varying(id) ? values_.vector(operand) : values_[operand]);
    }
    Llvm result = emit_op(ir_, isa_, value.op, from, value.type, operands);
    if (values_.form(id).kind != jit::LaneForm::Kind::stepped) return values_.define(id, result);
    // The op is linear, so the same op on the steps gives the step. A factor stays as it is.
    for (std::size_t k = 0; const ValueId operand : value.operands) {
      const bool is_factor = value.op == Op::multiply && values_.form(operand).is_uniform();
      operands[k++] = is_factor ? values_[operand] : values_.step(operand);
    }
    values_.define(id, result, emit_op(ir_, isa_, value.op, from, value.type, operands));
  }

  Llvm reduce_lanes(const Instruction& value) {
    Llvm rest = values_.vector(value.operands[0]);
    for (int half = lanes_ / 2; half > 0; half /= 2) {
      rest = op(value.op, value.type, ir_.shuffle(rest, nullptr, half, [](int k) { return k; }),
                ir_.shuffle(rest, nullptr, half, [&](int k) { return half + k; }));
    }
    return ir_.extract(rest, ir_.index(0));
  }

  Llvm scan_lanes(const Instruction& value) {
    Llvm totals = values_.vector(value.operands[0]);
    Llvm identity = values_.vector(value.operands[1]);
    // In each run of 2, 4, 8... lanes, the upper half takes in the last total of the lower half.
    for (int half = 1; half < lanes_; half *= 2) {
      Llvm before = ir_.shuffle(totals, identity, lanes_, [&](int k) {
        return (k & half) != 0 ? k / half * half - 1 : lanes_ + k;
      });
      totals = op(value.op, value.type, before, totals);
    }
    return totals;
  }

  void emit_product(const Instruction& product) {
    Llvm words = ir_.variable(LLVMArrayType2(ir_.type(int64), product.operands.size()));
    for (std::int64_t k = 0; const ValueId operand : product.operands)
      ir_.store(values_[operand], ir_.offset(int64, words, ir_.index(k++)), 8);
    ir_.call(block_symbol(product.type, isa_), {words});
  }

  Llvm among_active(Llvm condition) {
    return values_.active == nullptr ? condition : ir_.binary(LLVMAnd, condition, values_.mask());
  }

  void emit_body(const Region& region) {
    for (const ValueId id : region.body) {
      const Instruction& value = kernel_[id];
      switch (value.code) {
        case Code::constant:
        case Code::parameter:
        case Code::argument:
        case Code::barrier: break;
        case Code::group: values_.define(id, group_); break;
        case Code::apply: emit_apply(id); break;
        case Code::load: values_.define(id, memory_.load(id)); break;
        case Code::store:
        case Code::accumulate: memory_.store(id); break;
        case Code::address: values_.define(id, memory_.address(id)); break;
        case Code::product: emit_product(value); break;
        case Code::fault: memory_.report_fault(id); break;
        case Code::loop:
        case Code::lane_loop:
        case Code::repeat:
        case Code::when: emit_control(id); break;
        case Code::result:
          values_.define(id, get_carried(value.operands[0], value.immediate));
          break;
        case Code::lane_reduce: values_.define(id, reduce_lanes(value)); break;
        case Code::lane_scan: values_.define(id, scan_lanes(value)); break;
        case Code::lane_last:
          values_.define(id, ir_.extract(values_.vector(value.operands[0]), ir_.index(lanes_ - 1)));
          break;
        case Code::lane_before:
          values_.define(
              id, ir_.shuffle(values_.vector(value.operands[0]), values_.vector(value.operands[1]),
                              lanes_, [&](int k) { return k > 0 ? k - 1 : lanes_; }));
          break;
      }
    }
  }

  Llvm as_carried(ValueId control, ValueId id) {
    return values_.is_varying(control) ? values_.vector(id) : values_[id];
  }

  /// Whether a region's variable holds its bools as bytes. See `Ir::to_bytes`.
  [[nodiscard]] bool holds_bytes(ValueId control, std::size_t k) const {
    return lanes_ > vector_bytes(isa_) && values_.is_varying(control) &&
           kernel_[kernel_.regions[kernel_[control].target].yields[k]].type == bool_;
  }
  Llvm to_held(ValueId control, std::size_t k, Llvm value) {
    return holds_bytes(control, k) ? ir_.to_bytes(value) : value;
  }
  Llvm get_carried(ValueId control, std::size_t k) {
    Llvm held = ir_.get(carried_[kernel_[control].target][k]);
    return holds_bytes(control, k) ? ir_.to_bools(held) : held;
  }

  /// Runs a region once. Lanes outside `taking_part`, if it is given, keep their carried values.
  void emit_step(ValueId control, Llvm taking_part = nullptr) {
    const Region& region = kernel_.regions[kernel_[control].target];
    const std::vector<Llvm>& places = carried_[kernel_[control].target];
    const auto arguments = std::span(region.arguments).last(places.size());
    for (std::size_t k = 0; k < places.size(); ++k)
      values_.define(arguments[k], get_carried(control, k));
    emit_body(region);
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (region.yields[k] == arguments[k]) continue;
      Llvm next = as_carried(control, region.yields[k]);
      if (taking_part != nullptr) next = ir_.select(taking_part, next, values_[arguments[k]]);
      ir_.set(places[k], to_held(control, k, next));
    }
  }

  void count_round() {
    ir_.set(rounds_left_, ir_.subtract(ir_.get(rounds_left_), ir_.index(1)));
    const auto poll = [&] {
      ir_.set(rounds_left_, ir_.index(rounds_between_polls));
      ir_.return_if(ir_.call(poll_symbol, {}, ir_.type(bool_)));
    };
    ir_.if_then(ir_.compare(LLVMIntEQ, ir_.get(rounds_left_), ir_.index(0)), poll, Ir::Odds::rare);
  }

  /// A `when` or a `repeat`. Its body is skipped unless some lane needs it.
  void emit_conditional(ValueId id) {
    const Instruction& control = kernel_[id];
    const bool varies = values_.is_varying(id);
    const auto condition = [&] { return get_carried(id, 0); };
    const auto is_needed = [&] {
      return varies ? ir_.any(among_active(condition())) : condition();
    };
    const auto step = [&] { emit_step(id, varies ? condition() : nullptr); };
    if (control.code == Code::when) {
      const bool rare = varies && kernel_.regions[control.target].rare;
      return ir_.if_then(is_needed(), step, rare ? Ir::Odds::rare : Ir::Odds::even);
    }
    ir_.if_then(is_needed(), [&] {
      ir_.do_while([&] {
        step();
        if (kernel_.regions[control.target].open_ended) count_round();
        return is_needed();
      });
    });
  }

  /// The first lane's value of a stepped address, when its loop's counter is `count`.
  Llvm address_at(ValueId id, Llvm count) {
    const Instruction& value = kernel_[id];
    if (values_.form(id).is_uniform()) return values_[id];
    if (value.code == Code::argument) return count;
    return op(value.op, value.type, address_at(value.operands[0], count),
              address_at(value.operands[1], count));
  }

  /// How many lanes' worth of elements lie between `count` and the next boundary of a streamed
  /// store.
  Llvm distance_to_boundary(ValueId store, Llvm count) {
    const ValueId address = kernel_[store].operands[0];
    Llvm first = ir_.add(address_at(address, count), ir_.index(kernel_[store].immediate));
    Llvm element = ir_.binary(LLVMUDiv, first, ir_.index(*values_.form(address).step));
    int period = 1;
    for (const jit::BufferInfo& buffer : kernel_.buffers) {
      if (buffer.access == jit::Access::stream)
        period = std::max(period, std::min(lanes_, cache_line / jit::bytes_of(buffer.type)));
    }
    return ir_.binary(LLVMAnd, ir_.subtract(ir_.index(0), element), ir_.index(period - 1));
  }

  // The body is emitted twice: for whole vectors, and for a partial one. The partial one takes the
  // tail, and also the head if stores must reach a boundary first. A repeatable loop that does
  // not stream needs no second body: its last step goes back to be whole.
  void emit_lane_loop(ValueId id) {
    const Instruction& control = kernel_[id];
    const Region& region = kernel_.regions[control.target];
    Llvm end = values_[control.operands[1]];
    Llvm counter = ir_.variable(values_[control.operands[0]]);
    const auto step = [&](Llvm active) {
      Llvm count = ir_.get(counter);
      values_.define(region.arguments[0], count, ir_.index(1));
      values_.in_lane_loop = true;
      values_.active = active;
      emit_step(id, active != nullptr ? values_.mask() : nullptr);
      values_.in_lane_loop = false;
      values_.active = nullptr;
      ir_.set(counter, ir_.add(count, active != nullptr ? active : ir_.index(lanes_)));
    };
    Llvm last_whole = ir_.subtract(end, ir_.index(lanes_));
    const auto has_whole = [&] { return ir_.compare(LLVMIntSLE, ir_.get(counter), last_whole); };
    const auto has_any = [&] { return ir_.compare(LLVMIntSLT, ir_.get(counter), end); };
    const auto whole_steps = [&] {
      ir_.do_while([&] {
        step(nullptr);
        return has_whole();
      });
    };
    if (region.whole) return whole_steps();

    const std::optional<ValueId> streamed = memory_.streamed_store(region);
    const auto step_back = [&] {
      ir_.set(counter, op(Op::minimum, int64, ir_.get(counter), last_whole));
    };
    if (region.repeatable && !streamed) {
      return ir_.do_while([&] {
        ir_.if_then(ir_.compare(LLVMIntSGT, ir_.get(counter), last_whole), step_back,
                    Ir::Odds::rare);
        step(nullptr);
        return has_any();
      });
    }
    ir_.do_while([&] {
      Llvm head = streamed ? distance_to_boundary(*streamed, ir_.get(counter)) : ir_.index(0);
      Llvm aligned = ir_.compare(LLVMIntEQ, head, ir_.index(0));
      ir_.if_then(ir_.binary(LLVMAnd, aligned, has_whole()), whole_steps);
      ir_.if_then(has_any(), [&] {
        Llvm left = ir_.subtract(end, ir_.get(counter));
        step(streamed ? ir_.select(aligned, left, op(Op::minimum, int64, left, head)) : left);
      });
      return streamed ? has_any() : ir_.constant(bool_, 0);
    });
  }

  void emit_control(ValueId id) {
    const Instruction& control = kernel_[id];
    const Region& region = kernel_.regions[control.target];
    std::vector<Llvm>& places = carried_[control.target] = {};
    for (const ValueId initial : std::span(control.operands).last(region.yields.size())) {
      places.push_back(ir_.variable(to_held(id, places.size(), as_carried(id, initial))));
    }
    if (control.code == Code::lane_loop) return emit_lane_loop(id);
    if (control.code != Code::loop) return emit_conditional(id);
    ir_.count(values_[control.operands[0]], values_[control.operands[1]], [&](Llvm count) {
      values_.define(region.arguments[0], count);
      values_.row_counter = region.arguments[0];
      emit_step(id);
    });
  }

  Ir& ir_;
  const jit::Kernel& kernel_;
  Isa isa_;
  int lanes_;
  LaneValues values_;
  Memory memory_;
  /// For each region, the variables that hold what it carries.
  std::vector<std::vector<Llvm>> carried_;
  Llvm group_ = nullptr;
  Llvm rounds_left_ = nullptr;
};

}  // namespace

void emit_kernel(Ir& ir, const jit::Kernel& kernel, Isa isa) { Emitter(ir, kernel, isa).run(); }

}  // namespace ingot::cpu
