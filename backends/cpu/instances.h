// Compiles a function once for each instruction set.
#pragma once

#include "backends/cpu/isa.h"

namespace ingot::cpu {

/// `body` must be always inlined, so that it takes the instructions of its caller.
template <auto body>
struct Instances;

template <class... Arguments, void (*body)(Arguments...)>
struct Instances<body> {
  [[gnu::target("sse4.2")]] static void sse42(Arguments... arguments) { body(arguments...); }
  [[gnu::target("avx2,fma,f16c")]] static void avx2(Arguments... arguments) { body(arguments...); }
  [[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c")]] static void avx512(
      Arguments... arguments) {
    body(arguments...);
  }

  static auto* of(Isa isa) { return isa == Isa::sse42 ? sse42 : isa == Isa::avx2 ? avx2 : avx512; }
};

/// Just one of them.
template <Isa isa, auto body>
constexpr auto* instance() {
  if constexpr (isa == Isa::sse42) return Instances<body>::sse42;
  if constexpr (isa == Isa::avx2) return Instances<body>::avx2;
  if constexpr (isa == Isa::avx512) return Instances<body>::avx512;
}

}  // namespace ingot::cpu
