// Calls that NumPy's and ArrayFire's users often write. Each fails to compile, and says what to
// write in its place.
#pragma once

#include <ingot/reductions.h>
#include <ingot/scans.h>

#include <type_traits>

namespace ingot {

#define INGOT_SLIP(name, Given, advice)                                      \
  template <class T, class... More>                                          \
    requires Given                                                           \
  Array name(const Array& x, const T& /*second*/, const More&... /*more*/) { \
    static_assert(detail::is_meant<T>, advice);                              \
    return x;                                                                \
  }
#define INGOT_AXIS_SLIP(name) \
  INGOT_SLIP(name, std::is_integral_v<T>, "an axis is an option; write " #name "(a, {.axis = 0})")
#define INGOT_EXTREME_SLIP(name)                                                      \
  INGOT_SLIP(name, (std::is_convertible_v<T, Operand>),                               \
             #name " reduces one array; write " #name "imum(a, b) for two, or " #name \
                   "(a, {.axis = 0}) for an axis")

// clang-format off
INGOT_AXIS_SLIP(sum) INGOT_AXIS_SLIP(prod) INGOT_AXIS_SLIP(mean) INGOT_AXIS_SLIP(var)
INGOT_AXIS_SLIP(any) INGOT_AXIS_SLIP(all) INGOT_AXIS_SLIP(argmin) INGOT_AXIS_SLIP(argmax)
INGOT_AXIS_SLIP(std) INGOT_AXIS_SLIP(logsumexp) INGOT_AXIS_SLIP(count_nonzero)
INGOT_AXIS_SLIP(cumulative_sum) INGOT_AXIS_SLIP(cumulative_prod)
INGOT_EXTREME_SLIP(min) INGOT_EXTREME_SLIP(max)
// clang-format on

#undef INGOT_EXTREME_SLIP
#undef INGOT_AXIS_SLIP
#undef INGOT_SLIP

}  // namespace ingot
