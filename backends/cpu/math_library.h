// The math functions that kernels call instead of inlining: for rare arguments, and on SSE4.2 for
// all. An exported object carries them, so they are freestanding, and need libm alone.
#pragma once

// ROW(op, C's name, whether glibc keeps its float64 function within 1 ulp)
#define INGOT_UNARY_LIBRARY_FUNCTIONS(ROW) \
  ROW(exp, exp, true)                      \
  ROW(exp2, exp2, true)                    \
  ROW(expm1, expm1, true)                  \
  ROW(log, log, true)                      \
  ROW(log1p, log1p, true)                  \
  ROW(log2, log2, true)                    \
  ROW(log10, log10, false)                 \
  ROW(sin, sin, true)                      \
  ROW(cos, cos, true)                      \
  ROW(tan, tan, true)                      \
  ROW(asin, asin, true)                    \
  ROW(acos, acos, true)                    \
  ROW(atan, atan, true)                    \
  ROW(sinh, sinh, false)                   \
  ROW(cosh, cosh, false)                   \
  ROW(tanh, tanh, false)                   \
  ROW(asinh, asinh, false)                 \
  ROW(acosh, acosh, false)                 \
  ROW(atanh, atanh, false)                 \
  ROW(erf, erf, true)                      \
  ROW(erfc, erfc, false)                   \
  ROW(cbrt, cbrt, false)
#define INGOT_BINARY_LIBRARY_FUNCTIONS(ROW) \
  ROW(atan2, atan2, true)                   \
  ROW(hypot, hypot, true)                   \
  ROW(pow, pow, true)                       \
  ROW(modulo, fmod, true)
#define INGOT_LIBRARY_FUNCTIONS(ROW)  \
  INGOT_UNARY_LIBRARY_FUNCTIONS(ROW)  \
  INGOT_BINARY_LIBRARY_FUNCTIONS(ROW) \
  ROW(lgamma, lgamma, false)          \
  ROW(fma, fma, true)

namespace ingot::cpu {

/// Computes `count` results from as many operands. Unary functions ignore `b`, and binary ones `c`.
/// The pointers have no alignment.
using LibraryFunction = void(void* out, const void* a, const void* b, const void* c, int count);

#define INGOT_DECLARE(op, ...)                                                   \
  extern "C" [[gnu::visibility("hidden")]] LibraryFunction ingot_##op##_float32; \
  extern "C" [[gnu::visibility("hidden")]] LibraryFunction ingot_##op##_float64;
INGOT_LIBRARY_FUNCTIONS(INGOT_DECLARE)
#undef INGOT_DECLARE

}  // namespace ingot::cpu
