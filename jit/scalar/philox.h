// Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
// 3". It maps a 128-bit counter and a 64-bit key to 128 random bits, so a kernel needs no state.
//
// The ops `philox_low` and `philox_high` give the halves of that block. Their operands are uint64:
// the counter's low half, its high half, and the key. Words are in little-endian order.
#pragma once

#include <cstdint>

#include "jit/kernel/builder.h"

namespace ingot::jit {

template <class Number>
struct Halves {
  Number low;
  Number high;
};

/// In a kernel. Asking for both halves runs the rounds once, since equal values are shared.
Halves<Value> philox(Halves<Value> counter, Value key);

/// On the host, where keys are derived.
Halves<std::uint64_t> philox(Halves<std::uint64_t> counter, std::uint64_t key);

}  // namespace ingot::jit
