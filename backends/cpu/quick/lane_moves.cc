#include "backends/cpu/quick/lane_moves.h"

#include <array>

namespace ingot::cpu::quick {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers

/// A byte for each bit of its index.
constexpr std::array<std::uint64_t, 256> spread_bits = [] {
  std::array<std::uint64_t, 256> table = {};
  for (std::uint64_t bits = 1; bits < table.size(); ++bits)
    table[bits] = table[bits / 2] << 8 | bits % 2;
  return table;
}();

}  // namespace

void LaneMoves::set_up(Assembler& x) {
  x.mov(r9, reinterpret_cast<std::uintptr_t>(spread_bits.data()));
}

void LaneMoves::load(const Xbyak::Ymm& lanes, const Xbyak::Address& memory, int bytes) const {
  const Xbyak::Xmm low(lanes.getIdx());
  if (bytes > 1) {
    if (is_one_element_) return bytes == 4 ? x_.vmovss(low, memory) : x_.vmovsd(low, memory);
    return bytes == lane_bytes_ ? x_.vmovups(lanes, memory) : x_.vpmovzxdq(lanes, memory);
  }
  if (is_one_element_) {
    x_.movzx(ecx, byte[memory.getRegExp()]);
    x_.vmovd(low, ecx);
  } else {
    is_wide() ? x_.vpmovzxbq(lanes, memory) : x_.vpmovzxbd(lanes, memory);
  }
  is_wide() ? x_.vpcmpgtq(lanes, lanes, ptr[rsp]) : x_.vpcmpgtd(lanes, lanes, ptr[rsp]);
}

void LaneMoves::store(const Xbyak::Address& memory, int bytes, const Xbyak::Ymm& lanes,
                      const Xbyak::Ymm& spare) const {
  if (bytes == 1) {
    is_wide() ? x_.vmovmskpd(r8d, lanes) : x_.vmovmskps(r8d, lanes);
    x_.mov(rcx, ptr[r9 + r8 * sizeof(spread_bits[0])]);
    return is_one_element_ ? x_.mov(memory, cl)
           : is_wide()     ? x_.mov(memory, ecx)
                           : x_.mov(memory, rcx);
  }
  const Xbyak::Xmm low(lanes.getIdx());
  if (is_one_element_) return bytes == 4 ? x_.vmovss(memory, low) : x_.vmovsd(memory, low);
  if (!needs_spare(bytes)) return x_.vmovups(memory, lanes);
  constexpr std::uint8_t even_ones_first = 0b1000;
  x_.vpshufd(spare, lanes, even_ones_first);
  x_.vpermq(spare, spare, even_ones_first);
  x_.vmovups(memory, Xbyak::Xmm(spare.getIdx()));
}

}  // namespace ingot::cpu::quick
