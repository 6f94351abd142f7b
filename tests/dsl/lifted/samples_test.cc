#include "tests/dsl/lifted/samples.h"

#include "tests/dsl/lifted/agreement.h"

// clang-format off
#define SAMPLES(ROW) \
  ROW(escape, {}) \
  ROW(collatz, {}) \
  ROW(newton_root, {}) \
  ROW(count_primes, {}) \
  ROW(first_pair, {}) \
  ROW(grade, {}) \
  ROW(short_circuit, {}) \
  ROW(piecewise, {}) \
  ROW(mix, {}) \
  ROW(divisions, {}) \
  ROW(narrowing, {}) \
  ROW(conversions, {}) \
  ROW(bit_counts, {}) \
  ROW(inverse_root, {}) \
  ROW(euclid, {}) \
  ROW(median_of_five, {}) \
  ROW(commonest_digit, {}) \
  ROW(crc, {}) \
  ROW(lookup, {}) \
  ROW(reflect, {}) \
  ROW(inherit, {}) \
  ROW(determinant, {}) \
  ROW(templates, {}) \
  ROW(references, {}) \
  ROW(ordering, {}) \
  ROW(complex_step, {}) \
  ROW(built_in_place, {}) \
  ROW(guarded_lookup, {}) \
  ROW(pivot, {}) \
  ROW(exact_cases, {1e-15}) \
  ROW(limits, {.awkward = true}) \
  ROW(roundings, {.awkward = true}) \
  ROW(exponents, {.awkward = true}) \
  ROW(option_value, {1e-13}) \
  ROW(transcendental, {2e-6}) \
  ROW(complex_functions, {1e-13})
// clang-format on

// Each name is still one function here.
#define NATIVE(name, ...) constexpr auto native_##name = samples::name;
SAMPLES(NATIVE)

#include "tests/dsl/lifted/samples.ingot.h"

#define AGREES(name, ...)                                                    \
  DEVICE_TEST(#name " agrees with native code") {                            \
    ingot::testing::check_agrees(samples::name, native_##name, __VA_ARGS__); \
  }
SAMPLES(AGREES)
