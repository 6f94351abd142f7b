// libm, one element at a time. float32 is computed in float64, and float64 in long double where
// glibc's own is not accurate enough.
#include "backends/cpu/math_library.h"

// Unlike `lgamma`, they leave no sign in a global variable.
// NOLINTBEGIN(readability-redundant-declaration): a freestanding build has no <math.h>.
extern "C" double lgamma_r(double x, int* sign) noexcept;
extern "C" long double lgammal_r(long double x, int* sign) noexcept;
// NOLINTEND(readability-redundant-declaration)

namespace ingot::cpu {
namespace {

template <class T>
T element(const void* memory, int index) {
  T value;
  __builtin_memcpy(&value, static_cast<const char*>(memory) + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void each(void* out, const void* a, const void* b, const void* c, int count, auto function) {
  for (int index = 0; index < count; ++index) {
    T x = element<T>(a, index);
    const T y = element<T>(b, index);
    const T z = element<T>(c, index);
    if (!__builtin_isnan(x) || !__builtin_isnan(y) || !__builtin_isnan(z))
      x = static_cast<T>(function(x, y, z));
    __builtin_memcpy(static_cast<char*>(out) + index * sizeof(T), &x, sizeof(T));
  }
}

}  // namespace

#define INGOT_DEFINE(op, T, type, second, third, result)                                        \
  void ingot_##op##_##type(void* out, const void* a, [[maybe_unused]] const void* b,            \
                           [[maybe_unused]] const void* c, int count) {                         \
    each<T>(out, a, second, third, count, [](T x, [[maybe_unused]] T y, [[maybe_unused]] T z) { \
      [[maybe_unused]] int sign = 0;                                                            \
      return result;                                                                            \
    });                                                                                         \
  }
#define INGOT_UNARY(op, name, is_accurate)                    \
  INGOT_DEFINE(op, float, float32, a, a, __builtin_##name(x)) \
  INGOT_DEFINE(op, double, float64, a, a,                     \
               (is_accurate) ? __builtin_##name(x) : static_cast<double>(__builtin_##name##l(x)))
#define INGOT_BINARY(op, name, is_accurate)                      \
  INGOT_DEFINE(op, float, float32, b, a, __builtin_##name(x, y)) \
  INGOT_DEFINE(op, double, float64, b, a, __builtin_##name(x, y))

INGOT_UNARY_LIBRARY_FUNCTIONS(INGOT_UNARY)
INGOT_BINARY_LIBRARY_FUNCTIONS(INGOT_BINARY)
INGOT_DEFINE(lgamma, float, float32, a, a, lgamma_r(x, &sign))
INGOT_DEFINE(lgamma, double, float64, a, a, lgammal_r(x, &sign))
INGOT_DEFINE(fma, float, float32, b, c, __builtin_fmaf(x, y, z))
INGOT_DEFINE(fma, double, float64, b, c, __builtin_fma(x, y, z))

}  // namespace ingot::cpu
