// Written by ingot-lift from format_1.h. Edit that file, and lift it again.
// clang-format off
// NOLINTBEGIN
#pragma once

#include <ingot/lifted.h>

#include <array>

#include "format_1.h"

namespace stored {

inline ::ingot::Function every_form(::ingot::Lifted) {
  static const ::ingot::Function function(R"ingot(
ingot function 1
every_form(x: float64, settings_rounds: int32, settings_step: float32, weights: float32[1]) -> (result_value: complex128, result_count: int32)
const table: int32 = [
  2, 3, 5, 7, 11, 13, 17, 19,
  23, 29]
t_1: float64 = negative(x)
options_0: float64 = x
count: int32 = int32(0)
both: bool = less(count, settings_rounds)
if both {
  both = less(x, float64(5))
}
again: bool = both
while again {
  t_5: int32 = count
  count = add(count, int32(1))
  t_6: int64 = int64(t_5)
  t_7: float32 = weights[modulo(t_6, extent(weights, 0))]
  x = add(x, float64(multiply(t_7, settings_step)))
  both_1: bool = less(count, settings_rounds)
  if both_1 {
    both_1 = less(x, float64(5))
  }
  again = both_1
}
bit_cast: int32 = bitcast(settings_step, int32)
low_bits: int32 = bitwise_right_shift(bit_cast, int32(23))
t_re: float64 = float64(0)
t_im: float64 = float64(0)
t_8: int32 = checked(bitwise_and(count, int32(1)), 3, options)
t_9: float64 = pick(t_8, options_0, t_1, float64(0x7ff0000000000000))
t_re = x
t_im = t_9
chosen: int32 = int32(0)
if less(x, float64(0)) {
  t_14: int32 = checked(count, 10, primes)
  t_15: int32 = table[t_14]
  chosen = t_15
} else {
  chosen = quotient(low_bits, int32(7))
}
result_value.re = t_re
result_value.im = t_im
result_count = chosen
)ingot");
  return function;
}

struct every_form_arrays {
  ::ingot::Array value;
  ::ingot::Array count;
};

/// `every_form` on arrays, which broadcast.
template <class = void>
[[nodiscard]] every_form_arrays every_form(::ingot::Operand x, const ::std::array<::ingot::Operand, 2>& settings, ::ingot::Operand weights) {
  auto ingot_results = ::ingot::detail::call_lifted(every_form(::ingot::Lifted()), {&x, &settings[0], &settings[1], &weights});
  return {::std::move(ingot_results[0]), ::std::move(ingot_results[1])};
}

}
// NOLINTEND
