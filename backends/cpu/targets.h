// What the compiler and LLVM are told of each instruction set.
#pragma once

#include <array>
#include <string_view>

#include "backends/cpu/isa.h"
#include "jit/target/target.h"

namespace ingot::cpu {

/// By `Isa`: the names that users give, and LLVM's for the processors that have just that.
inline constexpr std::array<std::string_view, 4> isa_names = {"sse4.2", "avx2", "avx512", "neon"};
inline constexpr std::array llvm_processors = {"x86-64-v2", "x86-64-v3", "x86-64-v4", "generic"};

/// On this machine, with its caches and its libraries.
jit::Target target_for(Isa isa);

}  // namespace ingot::cpu
