// Making test data, and comparing results on the host.
#pragma once

#include <ingot/ingot.h>

#include <complex>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace ingot::testing {

/// Seeded values of any type, evaluated on the default device. Most are small; with `awkward`, some
/// are the extremes of the type, signed zeros, subnormals, infinities and NaN.
Array sample(const Shape& shape, DType dtype, std::uint64_t seed, bool awkward = false);

/// The elements, which a long double holds exactly whatever their type.
std::vector<std::complex<long double>> elements(const Array& x);

/// Empty if the type, shape and elements agree; else the first difference. NaN equals NaN. Without
/// a tolerance, which is relative to each element's magnitude plus 1, the sign of zero counts too.
std::string difference(const Array& got, const Array& want, double tolerance = 0);

/// Runs `build` on the default device and on the interpreter, and gives their `difference`.
std::string difference_from_reference(const std::function<Array()>& build, double tolerance = 0);

/// Evaluates what `build` gives in one plan, and checks each array against the interpreter's.
void check_all_agree(const std::function<std::vector<Array>()>& build);

/// Evaluates the pairs in one plan, and checks that the two of each are the same.
void check_pairs(std::initializer_list<std::pair<Array, Array>> pairs);

/// The launches that evaluating the arrays takes.
std::int64_t launches_for(const std::vector<Array>& arrays);

}  // namespace ingot::testing

#define CHECK_SAME(...) CHECK(ingot::testing::difference(__VA_ARGS__) == "")
/// The expression gives the same array on the default device as on the interpreter.
#define CHECK_AGREES(...) \
  CHECK(ingot::testing::difference_from_reference([&] { return __VA_ARGS__; }) == "")
/// The expression throws an `Error` of this class, whose message holds the text.
#define CHECK_REFUSED(expression, Class, text) \
  CHECK_THROWS_WITH_AS((void)(expression), doctest::Contains(text), ingot::Class)
