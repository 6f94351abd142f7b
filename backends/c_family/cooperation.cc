#include "backends/c_family/cooperation.h"

#include <algorithm>

#include "backends/c_family/arithmetic.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::c_family {
namespace {

using jit::Code;
using jit::Op;

// These are bodies of functions of `x`, `lane` and `exchange`. `$combined` is the op on `left` and
// `right`. Each leaves `exchange` free for the next.

constexpr std::string_view reduce_in_memory = R"(
  exchange[lane] = x;
  $barrier
  for (int distance = $lanes / 2; distance > 0; distance /= 2) {
    if (lane < distance) {
      const $T left = exchange[lane], right = exchange[lane + distance];
      exchange[lane] = $combined;
    }
    $barrier
  }
  x = exchange[0];
  $barrier)";

constexpr std::string_view scan_in_memory = R"(
  for (int distance = 1; distance < $lanes; distance *= 2) {
    exchange[lane] = x;
    $barrier
    if (lane >= distance) {
      const $T left = exchange[lane - distance], right = x;
      x = $combined;
    }
    $barrier
  })";

constexpr std::string_view last_in_memory = R"(
  if (lane == $lanes - 1) exchange[0] = x;
  $barrier
  x = exchange[0];
  $barrier)";

constexpr std::string_view before_in_memory = R"(
  exchange[lane] = x;
  $barrier
  x = exchange[(lane - 1) & ($lanes - 1)];
  $barrier)";

constexpr std::string_view last_in_warp = R"(
  x = shuffle_$T(x, $warp - 1);)";

constexpr std::string_view before_in_warp = R"(
  const $T own = x;
  x = shuffle_$T(own, (lane - 1) & ($warp - 1));)";

constexpr std::string_view before_across_warps = R"(
  if (lane % $warp == $warp - 1) exchange[lane / $warp] = own;
  $barrier
  if (lane % $warp == 0 && lane > 0) x = exchange[lane / $warp - 1];
  $barrier)";

constexpr std::string_view reduce_across_warps = R"(
  exchange[lane] = x;
  $barrier
  $T parts[$lanes / $warp];
  #pragma unroll
  for (int k = 0; k < $lanes / $warp; ++k) parts[k] = exchange[lane % $warp + k * $warp];
  $barrier
  #pragma unroll
  for (int distance = $lanes / $warp / 2; distance > 0; distance /= 2) {
    #pragma unroll
    for (int k = 0; k < distance; ++k) {
      const $T left = parts[k], right = parts[k + distance];
      parts[k] = $combined;
    }
  }
  x = parts[0];)";

constexpr std::string_view reduce_in_warp = R"(
  for (int distance = $warp / 2; distance > 0; distance /= 2) {
    const $T left = x, right = shuffle_$T(x, (lane ^ distance) & ($warp - 1));
    x = $combined;
  }
  x = shuffle_$T(x, 0);)";

constexpr std::string_view scan_in_warp = R"(
  for (int distance = 1; distance < $warp; distance *= 2) {
    const $T left = shuffle_$T(x, (lane - distance) & ($warp - 1)), right = x;
    if (lane % $warp >= distance) x = $combined;
  })";

constexpr std::string_view scan_across_warps = R"(
  if (lane % $warp == $warp - 1) exchange[lane / $warp] = x;
  $barrier
  for (int warp = lane / $warp - 1; warp >= 0; --warp) {
    const $T left = exchange[warp], right = x;
    x = $combined;
  }
  $barrier)";

constexpr std::string_view shuffle_word = R"($function $T shuffle_$T($T x, int from) {
  const u32 bits = __shfl_sync($mask, (u32)$to_bits, from, $warp);
  return $from_bits;
})";

constexpr std::string_view shuffle_pair = R"($function $T shuffle_$T($T x, int from) {
  const u64 low = __shfl_sync($mask, (u32)$to_bits, from, $warp);
  const u64 high = __shfl_sync($mask, (u32)($to_bits >> 32), from, $warp);
  const u64 bits = high << 32 | low;
  return $from_bits;
})";

// The first round guesses the old value, since a plain read would race with other atomics.
constexpr std::string_view combine_by_swapping =
    R"($function void $name($space$T* total, $T x) {$fast
  for ($U bits = 0;;) {
    const $T old = $from_bits, sum = $combined;
    const $U seen = $swap(($space$U*)total, bits, $to_bits);
    if (seen == bits) return;
    bits = seen;
  }
})";

constexpr std::string_view add_unless_tiny = R"(
  // The hardware flushes subnormals. No sum with a term this large can notice.
  if (!(fabsf(x) < 0x1p-100f)) {
    atomicAdd(total, x);
    return;
  }
  // A zero changes only a negative zero.
  if (x == 0.0f) {
    atomicCAS((u32*)total, 0x80000000u, __float_as_uint(x));
    return;
  })";

constexpr std::string_view claim_fault =
    R"($function void report_fault($spacei64* fault, i64 index, i64 tag) {
  if ($swap(($spaceu32*)(fault + 1), 0u, (u32)tag) == 0) fault[0] = index;
})";

DType word_for(DType type) { return jit::bytes_of(type) == 8 ? uint64 : uint32; }

/// The lanes of the hardware's warp that belong with this one, in a group of so many.
std::string mask_of(const Dialect& dialect, int lanes) {
  const std::string first = fmt::format("{:#x}u", (std::uint64_t{1} << lanes) - 1);
  return lanes == dialect.warp
             ? first
             : fmt::format("{} << ({} & {})", first, dialect.lane, dialect.warp - lanes);
}

void define_shuffle(Prelude& prelude, DType type, int warp) {
  const DType word = word_for(type);
  prelude.type(uint32);
  prelude.define(fill(word == uint64 ? shuffle_pair : shuffle_word,
                      {{"function", prelude.dialect().function},
                       {"T", prelude.type(type)},
                       {"mask", mask_of(prelude.dialect(), warp)},
                       {"warp", std::to_string(warp)},
                       {"to_bits", expression(prelude, Op::bitcast, type, word, {"x"})},
                       {"from_bits", expression(prelude, Op::bitcast, word, type, {"bits"})}}));
}

std::string body_in_memory(Code code) {
  switch (code) {
    case Code::lane_reduce: return std::string(reduce_in_memory);
    case Code::lane_scan: return std::string(scan_in_memory);
    case Code::lane_last: return std::string(last_in_memory);
    default: return std::string(before_in_memory);
  }
}

std::string body_across_lanes(Prelude& prelude, Code code, DType type, int lanes, int warp) {
  const bool has_warps = lanes > warp;
  if (warp == 0 || (code == Code::lane_last && has_warps)) return body_in_memory(code);
  define_shuffle(prelude, type, warp);
  switch (code) {
    case Code::lane_reduce:
      return std::string(has_warps ? reduce_across_warps : "").append(reduce_in_warp);
    case Code::lane_scan:
      return std::string(scan_in_warp).append(has_warps ? scan_across_warps : "");
    case Code::lane_last: return std::string(last_in_warp);
    default: return std::string(before_in_warp).append(has_warps ? before_across_warps : "");
  }
}

Op on_bools(Op op) {
  if (op == Op::add || op == Op::maximum) return Op::bitwise_or;
  return op == Op::multiply || op == Op::minimum ? Op::bitwise_and : op;
}

}  // namespace

int exchange_words(const Dialect& dialect, int lanes) { return lanes > dialect.warp ? lanes : 0; }

std::string barrier(const Dialect& dialect, int lanes) {
  if (lanes > dialect.warp) return std::string(dialect.barrier);
  return fill(dialect.warp_barrier, {{"mask", mask_of(dialect, lanes)}});
}

std::string across_lanes(Prelude& prelude, const jit::Instruction& instruction, int lanes,
                         const std::string& x) {
  if (lanes == 1) return x;
  const Dialect& dialect = prelude.dialect();
  const Code code = instruction.code;
  const DType type = jit::stored_type(instruction.type);
  const Op op = instruction.type == bool_ ? on_bools(instruction.op) : instruction.op;
  const int warp = std::min(dialect.warp, lanes);
  const std::string element = prelude.type(type);
  const bool combines = code == Code::lane_reduce || code == Code::lane_scan;
  const std::string name =
      combines ? fmt::format("{}_{}_{}", code == Code::lane_scan ? "scan" : "reduce", info(op).name,
                             element)
               : fmt::format("{}_{}", code == Code::lane_last ? "last" : "before", element);
  const std::string body =
      fill(body_across_lanes(prelude, code, type, lanes, warp),
           {{"T", element},
            {"combined", combines ? expression(prelude, op, type, type, {"left", "right"}) : ""},
            {"lanes", std::to_string(lanes)},
            {"warp", std::to_string(warp)},
            {"barrier", dialect.barrier}});
  const std::string pointer = fmt::format("{}{}*", dialect.shared_pointer, element);
  const bool exchanges = exchange_words(dialect, lanes) > 0;
  prelude.define(fmt::format("{0} {1} {2}({1} x, int lane{3}) {{{4}\n  return x;\n}}",
                             dialect.function, element, name,
                             exchanges ? ", " + pointer + " exchange" : "", body));
  return fmt::format("{}({}, lane{})", name, x, exchanges ? ", (" + pointer + ")exchange" : "");
}

std::string accumulate(Prelude& prelude, Op op, const jit::BufferInfo& buffer,
                       const std::string& pointer, const std::string& x) {
  const Dialect& dialect = prelude.dialect();
  const DType type = buffer.type;
  ensure(jit::bytes_of(type) >= 4, "only 32-bit and 64-bit elements to be accumulated");
  const DType word = word_for(type);
  const int width = word == uint64 ? 1 : 0;
  const bool shared = buffer.access == jit::Access::scratch;
  const std::string_view space = shared ? dialect.shared_pointer : dialect.global_pointer;
  if (word == uint64) prelude.pragma(dialect.atomics64_pragma);
  const bool adds_natively = op == Op::add && dialect.adds_floats;
  if (op == Op::add && jit::is_integer(type)) {
    return fmt::format("{0}(({1}{2}*)({3}), ({2}){4});", dialect.atomic_add[width], space,
                       prelude.type(word), pointer, x);
  }
  if (adds_natively && type == float64) {
    return fmt::format("{}({}, {});", dialect.atomic_add[width], pointer, x);
  }
  const std::string name = fmt::format(
      "{}_{}{}", op == Op::add ? "accumulate" : fmt::format("accumulate_{}", info(op).name),
      shared ? "shared_" : "", prelude.type(type));
  prelude.define(fill(combine_by_swapping,
                      {{"function", dialect.function},
                       {"name", name},
                       {"space", space},
                       {"T", prelude.type(type)},
                       {"U", prelude.type(word)},
                       {"fast", adds_natively ? add_unless_tiny : ""},
                       {"swap", dialect.compare_and_swap[width]},
                       {"combined", expression(prelude, op, type, type, {"old", "x"})},
                       {"to_bits", expression(prelude, Op::bitcast, type, word, {"sum"})},
                       {"from_bits", expression(prelude, Op::bitcast, word, type, {"bits"})}}));
  return fmt::format("{}({}, {});", name, pointer, x);
}

std::string report_fault(Prelude& prelude, const std::string& buffer, const std::string& index,
                         const std::string& tag) {
  const Dialect& dialect = prelude.dialect();
  prelude.type(int64);
  prelude.type(uint32);
  prelude.define(fill(claim_fault, {{"function", dialect.function},
                                    {"space", dialect.global_pointer},
                                    {"swap", dialect.compare_and_swap[0]}}));
  return fmt::format("report_fault({}, {}, {});", buffer, index, tag);
}

}  // namespace ingot::c_family
