#include "backends/cpu/memory.h"

#include <algorithm>
#include <tuple>

#include "backends/cpu/arithmetic.h"
#include "jit/support/types.h"

namespace ingot::cpu {
namespace {

using jit::bytes_of;
using jit::Code;
using jit::ValueId;

constexpr int widest_span = 8;

}  // namespace

Memory::Memory(Ir& ir, const jit::Kernel& kernel, Isa isa, LaneValues& values,
               std::vector<Llvm> buffers)
    : ir_(ir),
      kernel_(kernel),
      lanes_(kernel.lanes),
      isa_(isa),
      values_(values),
      buffers_(std::move(buffers)),
      records_(ir, kernel, values) {
  for (const jit::Instruction& control : kernel.values) {
    if (!has_region(control.code)) continue;
    // A short first step brings stores to a boundary, but would upset what a scan carries.
    const jit::Region& region = kernel.regions[control.target];
    find_spans(region, control.code == Code::lane_loop && (region.whole || region.yields.empty()));
  }
}

void Memory::find_spans(const jit::Region& region, bool can_align) {
  std::vector<ValueId> accesses;
  std::vector<ValueId> far_loads;
  for (const ValueId id : region.body) {
    if (kernel_[id].code != Code::load && kernel_[id].code != Code::store) continue;
    const std::int64_t step = values_.form(kernel_[id].operands[0]).step.value_or(0);
    if (step != 0 && std::abs(step) <= widest_span) {
      accesses.push_back(id);
    } else if (kernel_[id].code == Code::load) {
      far_loads.push_back(id);
    }
  }
  records_.find(std::move(far_loads));
  const auto base = [&](ValueId id) {
    return std::tuple(kernel_[id].code, kernel_[id].target, kernel_[id].operands[0]);
  };
  std::ranges::sort(accesses, {},
                    [&](ValueId id) { return std::pair(base(id), kernel_[id].immediate); });

  const std::size_t earlier = spans_.size();
  for (const ValueId id : accesses) {
    const std::int64_t displacement = kernel_[id].immediate;
    if (spans_.size() == earlier || base(spans_.back().members[0]) != base(id) ||
        displacement - spans_.back().first >= spans_.back().stride()) {
      spans_.push_back(
          {{}, displacement, 0, static_cast<int>(*values_.form(kernel_[id].operands[0]).step)});
    }
    spans_.back().members.push_back(id);
    spans_.back().width = static_cast<int>(displacement - spans_.back().first + 1);
    span_numbers_[id] = spans_.size() - 1;
  }
  for (Span& span : std::span(spans_).subspan(earlier)) {
    const ValueId id = span.members[0];
    const bool is_first = &span == &spans_[earlier] || base((&span - 1)->members[0]) != base(id);
    span.prefetches = kernel_.prefetch.elements + kernel_.prefetch.rows > 0 && is_first &&
                      kernel_.buffers[kernel_[id].target].access == jit::Access::read;
    span.streams = can_align && kernel_.buffers[kernel_[id].target].access == jit::Access::stream &&
                   span.is_dense() && span.step > 0 && lanes_ * bytes_of(type_of(id)) >= 16;
  }
}

std::optional<ValueId> Memory::streamed_store(const jit::Region& loop) const {
  for (const ValueId id : loop.body) {
    const auto found = span_numbers_.find(id);
    if (found != span_numbers_.end() && spans_[found->second].streams) {
      return spans_[found->second].members[0];
    }
  }
  return std::nullopt;
}

DType Memory::type_of(ValueId id) const {
  return jit::stored_type(kernel_.buffers[kernel_[id].target].type);
}

bool Memory::can_mask(const Span& span, DType type) const {
  return span.step == 1 && (isa_ == Isa::avx512 || (isa_ == Isa::avx2 && bytes_of(type) >= 4));
}

/// For a varying address, a vector of pointers. Otherwise the first lane's.
Llvm Memory::pointer(ValueId id, std::int64_t displacement) {
  Llvm base =
      ir_.offset(type_of(id), buffers_[kernel_[id].target], values_[kernel_[id].operands[0]]);
  return displacement == 0 ? base : ir_.offset(type_of(id), base, ir_.index(displacement));
}

/// The lowest address of the span, which is the last lane's if it runs backward.
Llvm Memory::span_start(const Span& span) {
  return pointer(span.members[0], span.first + std::min(span.step, 0) * (lanes_ - 1));
}

Memory::Piece Memory::active_piece(const Span& span, DType type) {
  Llvm idle =
      ir_.multiply(ir_.subtract(ir_.index(lanes_), values_.active), ir_.index(span.stride()));
  Llvm length = ir_.subtract(ir_.index((lanes_ - 1) * span.stride() + span.width), idle);
  return {span.step < 0 ? idle : ir_.index(0), ir_.multiply(length, ir_.index(bytes_of(type)))};
}

// A volatile load keeps LLVM from turning this back into shuffles, which take several times as
// long.
Memory::LaneReader Memory::spill(Llvm vector, DType type) {
  return [this, type, place = ir_.variable(vector)](Llvm lane) {
    Llvm element = ir_.load(ir_.type(type), ir_.offset(type, place, lane), bytes_of(type));
    LLVMSetVolatile(element, 1);
    return element;
  };
}

// Sums, multiples and widenings are done lane by lane, where the addressing modes absorb them.
Memory::LaneReader Memory::lanes_of_index(ValueId id) {
  if (!values_.is_varying(id)) {
    return [this, id](Llvm lane) {
      return ir_.add(values_[id], ir_.multiply(lane, values_.step(id)));
    };
  }
  const jit::Instruction& value = kernel_[id];
  if (value.code != Code::apply) return spill(values_[id], value.type);
  const ValueId a = value.operands[0];
  const ValueId b = value.operands.back();
  if (value.op == jit::Op::convert && kernel_[a].type == int32) {
    return [this, narrow = spill(values_.vector(a), int32)](Llvm lane) {
      return ir_.cast(LLVMSExt, narrow(lane), ir_.type(int64));
    };
  }
  const bool is_linear = value.op == jit::Op::add || value.op == jit::Op::multiply;
  if (!is_linear || !(values_.form(a).is_uniform() || values_.form(b).is_uniform()))
    return spill(values_[id], value.type);
  return [this, opcode = value.op == jit::Op::add ? LLVMAdd : LLVMMul, left = lanes_of_index(a),
          right = lanes_of_index(b)](Llvm lane) {
    return ir_.binary(opcode, left(lane), right(lane));
  };
}

void Memory::for_each_lane(ValueId id, const std::function<void(Llvm lane, Llvm pointer)>& visit) {
  const ValueId address = kernel_[id].operands[0];
  const DType type = type_of(id);
  const bool scattered = values_.is_varying(address);
  Llvm first =
      scattered ? ir_.offset(type, buffers_[kernel_[id].target], ir_.index(kernel_[id].immediate))
                : pointer(id, kernel_[id].immediate);
  const LaneReader position = scattered ? lanes_of_index(address) : [&](Llvm lane) {
    return ir_.multiply(lane, values_.step(address));
  };
  const auto visit_lane = [&](Llvm lane) { visit(lane, ir_.offset(type, first, position(lane))); };
  if (values_.active != nullptr) return ir_.count(ir_.index(0), values_.active, visit_lane);
  for (int lane = 0; lane < lanes_; ++lane) visit_lane(ir_.index(lane));
}

/// Gives `lanes * stride` elements. If the span is shorter, the last `lanes` of them are its end.
Llvm Memory::load_span(const Span& span, DType type) {
  const int length = lanes_ * span.stride();
  LLVMTypeRef whole = ir_.type(type, length);
  Llvm start = span_start(span);
  if (values_.active != nullptr) {
    if (can_mask(span, type)) {
      return ir_.intrinsic("llvm.masked.load", {whole, ir_.pointer_type()},
                           {start, values_.mask(), LLVMConstNull(whole)});
    }
    const Piece piece = active_piece(span, type);
    Llvm staged = ir_.variable(LLVMConstNull(whole));
    LLVMBuildMemCpy(ir_.builder(), ir_.offset(type, staged, piece.skipped), 1,
                    ir_.offset(type, start, piece.skipped), 1, piece.bytes);
    start = staged;
  }
  if (span.width == span.stride()) return ir_.load(whole, start, bytes_of(type));
  Llvm last = ir_.offset(type, start, ir_.index(length - lanes_ - span.stride() + span.width));
  return ir_.shuffle(ir_.load(ir_.type(type, length - lanes_), start, bytes_of(type)),
                     ir_.load(ir_.type(type, lanes_), last, bytes_of(type)), length,
                     [](int k) { return k; });
}

/// What each step of the row loop adds to an address, as far as that is linear.
Llvm Memory::row_pitch(ValueId id) {
  const jit::Instruction& value = kernel_[id];
  if (value.code != Code::apply) return ir_.index(id == values_.row_counter ? 1 : 0);
  const ValueId a = value.operands[0];
  const ValueId b = value.operands.back();
  if (value.op == jit::Op::add) return ir_.add(row_pitch(a), row_pitch(b));
  const ValueId factor = a == values_.row_counter ? b : b == values_.row_counter ? a : -1;
  const bool scales = value.op == jit::Op::multiply && factor >= 0;
  return scales && values_.form(factor).is_uniform() ? values_[factor] : ir_.index(0);
}

// A prefetch never faults, so it may point past the buffer.
void Memory::prefetch(const Span& span, DType type) {
  if (!span.prefetches) return;
  Llvm distance = ir_.index(std::int64_t{kernel_.prefetch.elements} * span.step);
  if (kernel_.prefetch.rows > 0) {
    distance = ir_.multiply(row_pitch(kernel_[span.members[0]].operands[0]),
                            ir_.index(kernel_.prefetch.rows));
  }
  Llvm ahead = ir_.offset(type, span_start(span), distance);
  for (int byte = 0; byte < lanes_ * span.stride() * bytes_of(type); byte += cache_line) {
    ir_.intrinsic("llvm.prefetch", {ir_.pointer_type()},
                  {ir_.offset(uint8, ahead, ir_.index(byte)), ir_.constant(int32, 0),
                   ir_.constant(int32, 3), ir_.constant(int32, 1)});
  }
}

Llvm Memory::load_lanes(ValueId id) {
  const DType type = type_of(id);
  if (const auto found = span_numbers_.find(id); found != span_numbers_.end()) {
    Span& span = spans_[found->second];
    if (span.emitted++ % span.members.size() == 0) {
      span.loaded = load_span(span, type);
      prefetch(span, type);
    }
    if (span.step == 1) return span.loaded;
    return ir_.shuffle(span.loaded, nullptr, lanes_, [&](int lane) {
      const int position = (span.step > 0 ? lane : lanes_ - 1 - lane) * span.stride() +
                           static_cast<int>(kernel_[id].immediate - span.first);
      const bool in_end = position >= lanes_ * (span.stride() - 1);
      return in_end ? position + span.stride() - span.width : position;
    });
  }
  if (Llvm field = records_.load(id, buffers_[kernel_[id].target])) return field;
  Llvm result = ir_.variable(LLVMConstNull(ir_.type(type, lanes_)));
  for_each_lane(id, [&](Llvm lane, Llvm from) {
    Llvm element = ir_.load(ir_.type(type), from, bytes_of(type));
    if (values_.active != nullptr) {
      ir_.store(element, ir_.offset(type, result, lane), bytes_of(type));
    } else {
      ir_.set(result, LLVMBuildInsertElement(ir_.builder(), ir_.get(result), element, lane, ""));
    }
  });
  return ir_.get(result);
}

Llvm Memory::load(ValueId id) {
  const DType type = type_of(id);
  Llvm value = values_.is_varying(id)
                   ? load_lanes(id)
                   : ir_.load(ir_.type(type), pointer(id, kernel_[id].immediate), bytes_of(type));
  if (kernel_[id].type != bool_) return value;
  return ir_.compare(LLVMIntNE, value, LLVMConstNull(LLVMTypeOf(value)));
}

Llvm Memory::address(ValueId id) { return ir_.cast(LLVMPtrToInt, pointer(id, 0), ir_.type(int64)); }

// x86 shuffles bytes freely only within 16 of them. Four lanes' source fits in those, so one
// shuffle both picks a channel and widens it.
Llvm Memory::load_widened(ValueId id) {
  const auto found = span_numbers_.find(id);
  if (found == span_numbers_.end() || values_.active != nullptr) return nullptr;
  const Span& span = spans_[found->second];
  if (kernel_[id].type == bool_ && span.step == 1 && isa_ < Isa::avx512) {
    Llvm bytes = ir_.load(ir_.type(uint8, lanes_), span_start(span), 1);
    Llvm wide = ir_.cast(LLVMZExt, bytes, ir_.type(int32, lanes_));
    return ir_.intrinsic("llvm.umin", {LLVMTypeOf(wide)},
                         {wide, ir_.splat(ir_.constant(int32, 1), lanes_)});
  }
  if (!jit::is_integer(kernel_[id].type)) return nullptr;
  const int size = bytes_of(type_of(id));
  const int pitch = span.step * size;
  const int length = (lanes_ - 1) * pitch + span.width * size;
  if (span.step < 2 || pitch > 4 || length < 16) return nullptr;

  const auto window = [&](int quad) { return std::min(4 * quad * pitch, length - 16); };
  Llvm start = span_start(span);
  Llvm bytes = nullptr;
  for (int quad = 0; quad < lanes_ / 4; ++quad) {
    Llvm next = ir_.load(ir_.type(uint8, 16), ir_.offset(uint8, start, ir_.index(window(quad))), 1);
    bytes = quad == 0 ? next : ir_.shuffle(bytes, next, 16 * (quad + 1), [](int k) { return k; });
  }
  // A signed element goes to the top of its lane, and is shifted down.
  const int padding = jit::is_signed(type_of(id)) ? 4 - size : 0;
  Llvm spread = ir_.shuffle(bytes, LLVMConstNull(LLVMTypeOf(bytes)), 4 * lanes_, [&](int k) {
    const int byte = k % 4 - padding;
    if (byte < 0 || byte >= size) return 4 * lanes_ + k;
    const int element = k / 4 * pitch + static_cast<int>(kernel_[id].immediate - span.first) * size;
    return k / 16 * 16 + element + byte - window(k / 16);
  });
  return ir_.binary(LLVMAShr, ir_.cast(LLVMBitCast, spread, ir_.type(int32, lanes_)),
                    ir_.splat(ir_.constant(int32, std::uint64_t{8} * padding), lanes_));
}

Llvm Memory::stored_vector(ValueId id) {
  return LLVMBuildZExtOrBitCast(ir_.builder(), values_.vector(kernel_[id].operands[1]),
                                ir_.type(type_of(id), lanes_), "");
}

void Memory::stream(Llvm value, Llvm to, int alignment) {
  ir_.annotate(ir_.store(value, to, alignment), "nontemporal", {ir_.constant(int32, 1)});
}

void Memory::store_span(const Span& span, DType type) {
  Llvm joined = stored_vector(span.members[0]);
  for (int k = 1; k < span.stride(); ++k) {
    joined = ir_.shuffle(joined, stored_vector(span.members[k]), (k + 1) * lanes_,
                         [](int n) { return n; });
  }
  if (span.step != 1) {
    joined = ir_.shuffle(joined, nullptr, lanes_ * span.stride(), [&](int position) {
      const int lane = position / span.stride();
      return position % span.stride() * lanes_ + (span.step > 0 ? lane : lanes_ - 1 - lane);
    });
  }

  Llvm start = span_start(span);
  if (values_.active == nullptr && span.streams) {
    stream(joined, start, std::min(lanes_ * bytes_of(type), cache_line));
  } else if (values_.active == nullptr) {
    ir_.store(joined, start, bytes_of(type));
  } else if (span.streams && bytes_of(type) >= 4) {
    // An ordinary store would fetch the line, and hold up the streamed ones behind it meanwhile.
    Llvm staged = ir_.variable(joined);
    ir_.count(ir_.index(0), ir_.multiply(values_.active, ir_.index(span.step)), [&](Llvm k) {
      const DType word = jit::integer_type(bytes_of(type), false);
      stream(ir_.load(ir_.type(word), ir_.offset(word, staged, k), bytes_of(word)),
             ir_.offset(word, start, k), bytes_of(word));
    });
  } else if (can_mask(span, type)) {
    ir_.intrinsic("llvm.masked.store", {LLVMTypeOf(joined), ir_.pointer_type()},
                  {joined, start, values_.mask()});
  } else {
    const Piece piece = active_piece(span, type);
    LLVMBuildMemCpy(ir_.builder(), ir_.offset(type, start, piece.skipped), 1,
                    ir_.offset(type, ir_.variable(joined), piece.skipped), 1, piece.bytes);
  }
}

void Memory::store(ValueId id) {
  const jit::Instruction& access = kernel_[id];
  const DType type = type_of(id);
  if (const auto found = span_numbers_.find(id); found != span_numbers_.end()) {
    if (Span& span = spans_[found->second]; span.is_dense()) {
      if (++span.emitted % span.members.size() == 0) store_span(span, type);
      return;
    }
  }
  const auto put = [&](Llvm element, Llvm to) {
    if (access.code == Code::accumulate) {
      element = emit_op(ir_, isa_, access.op, type, type,
                        std::array{ir_.load(ir_.type(type), to, bytes_of(type)), element});
    }
    ir_.store(element, to, bytes_of(type));
  };
  if (!values_.in_lane_loop) {
    return put(
        LLVMBuildZExtOrBitCast(ir_.builder(), values_[access.operands[1]], ir_.type(type), ""),
        pointer(id, access.immediate));
  }
  const LaneReader element = spill(stored_vector(id), type);
  for_each_lane(id, [&](Llvm lane, Llvm to) { put(element(lane), to); });
}

void Memory::report_fault(ValueId id) {
  const jit::Instruction& fault = kernel_[id];
  Llvm faulty = values_.vector(fault.operands[0]);
  if (values_.active != nullptr) faulty = ir_.binary(LLVMAnd, faulty, values_.mask());
  const auto report_lane = [&](Llvm lane) {
    ir_.if_then(ir_.extract(faulty, lane), [&] {
      // The first thread to set the tag reports its index.
      Llvm words = buffers_[fault.target];
      Llvm claim =
          LLVMBuildAtomicCmpXchg(ir_.builder(), ir_.offset(int64, words, ir_.index(1)),
                                 ir_.index(0), ir_.extract(values_.vector(fault.operands[2]), lane),
                                 LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, 0);
      ir_.if_then(LLVMBuildExtractValue(ir_.builder(), claim, 1, ""), [&] {
        ir_.store(ir_.extract(values_.vector(fault.operands[1]), lane), words, 8);
      });
    });
  };
  ir_.if_then(
      ir_.any(faulty), [&] { ir_.count(ir_.index(0), ir_.index(lanes_), report_lane); },
      Ir::Odds::rare);
}

}  // namespace ingot::cpu
