// The instruction sets that kernels are compiled for.
#pragma once

#include <cstdint>

namespace ingot::cpu {

/// The x86-64 levels v2, v3 (with FMA and F16C) and v4; and AArch64's, which is only exported.
enum class Isa : std::uint8_t { sse42, avx2, avx512, neon };

constexpr int vector_bytes(Isa isa) { return isa == Isa::neon ? 16 : 16 << static_cast<int>(isa); }

}  // namespace ingot::cpu
