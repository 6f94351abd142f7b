#include <cmath>
#include <limits>

#include "backends/reference/scalar.h"
#include "dsl/ops/apply.h"
#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::array;

namespace {

constexpr float inf = INFINITY;
constexpr std::int32_t int_min = std::numeric_limits<std::int32_t>::min();
constexpr std::int32_t int_max = std::numeric_limits<std::int32_t>::max();

/// Every op that is defined to the bit, on awkward values of one type.
std::vector<Array> exact_ops(ig::DType type) {
  const Array a = sample(211, type, 1, true);
  const Array b = sample(211, type, 2, true);
  const Array c = sample(211, type, 3, true);
  const ig::Operand operands[] = {a, b, c};
  std::vector<Array> results;
  for (const ig::jit::OpInfo& op : ig::jit::public_ops()) {
    if (ig::reference::rounds_freely(op.op, type)) continue;
    try {
      results.push_back(ig::dsl::apply(op.op, std::span(operands).first(op.arity)));
    } catch (const ig::TypeError& error) {
      CHECK(std::string(error.what()).starts_with(op.name));
    }
  }
  return results;
}

std::vector<Array> casts(ig::DType from) {
  const Array x = sample(211, from, 4, true);
  std::vector<Array> results;
  results.reserve(std::size(ig::jit::all_types));
  for (const ig::DType to : ig::jit::all_types) results.push_back(ig::astype(x, to));
  return results;
}

void check_for_real_types(std::vector<Array> (*build)(ig::DType)) {
  for (const ig::DType type : std::span(ig::jit::all_types).first(13)) {
    const std::vector<Array> got = build(type);
    ig::eval(got);
    const ig::DeviceScope scope(ig::Device("reference"));
    const std::vector<Array> want = build(type);
    for (std::size_t k = 0; k < got.size(); ++k) {
      INFO(type, " result ", k);
      CHECK_SAME(got[k], want[k]);
    }
  }
}

}  // namespace

DEVICE_TEST("every exact op agrees with the interpreter in every real type") {
  check_for_real_types(exact_ops);
}

DEVICE_TEST("every cast agrees with the interpreter") { check_for_real_types(casts); }

DEVICE_TEST("select takes an array or a scalar on either side") {
  const Array c = array({true, false, true});
  const Array x = array({1.f, 2.f, 3.f});
  CHECK_SAME(ig::select(c, x, -x), array({1.f, -2.f, 3.f}));
  CHECK_SAME(ig::select(c, x, 0.1), array({1.f, 0.1f, 3.f}));
  CHECK_SAME(ig::where(c, inf, x), array({inf, 2.f, inf}));
  CHECK_SAME(ig::select(c, 1, 2), array<std::int64_t>({1, 2, 1}));
  CHECK_SAME(ig::select(c, 0.f, -0.f), array({0.f, -0.f, 0.f}));
  CHECK_SAME(ig::select(c, ~0ULL - 1, ig::zeros(3, ig::uint64)),
             array({~0ULL - 1, 0ULL, ~0ULL - 1}));
  Array replaced = x;
  ig::replace(replaced, c, 9);
  CHECK_SAME(replaced, array({1.f, 9.f, 3.f}));
}

DEVICE_TEST("select works in every type, and broadcasts all three") {
  for (const ig::DType type : ig::jit::all_types) {
    CHECK_AGREES(
        ig::select(sample({7, 1, 1}, ig::bool_, 1), sample({5, 1}, type, 2), sample(37, type, 3)));
  }
}

DEVICE_TEST("select hides the arm not taken") {
  const Array x = array({4.f, -4.f, 0.f, NAN});
  CHECK_SAME(ig::select(x > 0, ig::sqrt(x) / x, 7), array({0.5f, 7.f, 7.f, 7.f}));
}

DEVICE_TEST("integer division floors and never traps") {
  const Array a = array({1, -7, 7, int_min, 0, 6});
  const Array b = array({0, 2, -2, -1, 0, 3});
  CHECK_SAME(ig::floor_divide(a, b), array({0, -4, -4, int_min, 0, 2}));
  CHECK_SAME(a % b, array({0, 1, -1, 0, 0, 0}));
}

DEVICE_TEST("float division floors as Python's does, but for the standard's infinities") {
  const Array a = array({5.5, -5.5, 1.0, 0.0, -1.0});
  const Array b = array({2.0, 2.0, 0.1, -3.0, HUGE_VAL});
  CHECK_SAME(ig::floor_divide(a, b), array({2.0, -3.0, 9.0, -0.0, -0.0}));
  CHECK_SAME(ig::floor_divide(-HUGE_VAL, b),
             array({-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, HUGE_VAL, double{NAN}}));
  CHECK_SAME(a % b, array({1.5, 0.5, 0.09999999999999995, -0.0, HUGE_VAL}));
}

DEVICE_TEST("shifts past the width empty the value") {
  const Array a = array({1000, -1000, 1, -1});
  const Array n = array({32, 32, 31, 200});
  CHECK_SAME(a << n, array({0, 0, int_min, 0}));
  CHECK_SAME(a >> n, array({0, -1, 0, -1}));
}

DEVICE_TEST("powers are exact where they can be") {
  CHECK_SAME(ig::pow(array({-5, 3, 0, 2, -1, -1, 1}), array({3, 19, 0, -1, -3, -4, -9})),
             array({-125, 1162261467, 1, 0, -1, 1, 1}));
  const Array x = ig::abs(sample(50, ig::float32, 1));
  CHECK_SAME(ig::pow(x, 2), x * x);
  CHECK_SAME(ig::pow(x, 0.5), ig::sqrt(x));
  CHECK_SAME(ig::pow(x, -1), 1 / x);
  CHECK_SAME(ig::pow(x, 0), ig::ones_like(x));
}

DEVICE_TEST("float to integer truncates and saturates") {
  const Array x = array({NAN, inf, -inf, 510.7f, -200.7f, -0.9f});
  CHECK_SAME(ig::astype(x, ig::int8), array<std::int8_t>({0, 127, -128, 127, -128, 0}));
  CHECK_SAME(ig::astype(x, ig::uint8), array<std::uint8_t>({0, 255, 0, 255, 0, 0}));
  CHECK_SAME(ig::astype(x, ig::int32), array({0, int_max, int_min, 510, -200, 0}));
}

DEVICE_TEST("narrowing rounds once") {
  // Each lies just above a tie of the narrow type, by less than float32 can show.
  CHECK(ig::astype(array({1 + 0x1p-11 + 0x1p-40}), ig::float16).item<ig::Float16>() ==
        1 + 0x1p-10f);
  CHECK(ig::astype(array({1 + 0x1p-8 + 0x1p-40}), ig::bfloat16).item<ig::BFloat16>() ==
        1 + 0x1p-7f);
  CHECK(ig::astype(array({(1LL << 60) + (1LL << 52) + 1}), ig::bfloat16).item<ig::BFloat16>() ==
        0x1p60f + 0x1p53f);
  CHECK_SAME(ig::astype(ig::astype(array({0.1f}), ig::float16), ig::float32),
             array({0.0999755859375f}));
}

DEVICE_TEST("arithmetic is never contracted, and fma is") {
  const Array a = array({1 + 0x1p-12f});
  CHECK_SAME(a * a - 1, array({0x1p-11f}));
  CHECK_SAME(ig::fma(a, a, -1), array({0x1p-11f + 0x1p-24f}));
}

DEVICE_TEST("NaN wins in minimum, maximum and clip") {
  const Array a = array({1.f, NAN, 3.f});
  const Array b = array({NAN, 2.f, 1.f});
  CHECK_SAME(ig::minimum(a, b), array({NAN, NAN, 1.f}));
  CHECK_SAME(ig::maximum(a, b), array({NAN, NAN, 3.f}));
  CHECK_SAME(ig::maximum(array({0.f, -0.f}), array({-0.f, 0.f})), array({0.f, -0.f}));
  CHECK_SAME(ig::clip(a, 0, 2), array({1.f, NAN, 2.f}));
  CHECK_SAME(ig::clip(array<std::uint8_t>({0, 200}), -5, 100), array<std::uint8_t>({0, 100}));
  CHECK_SAME(ig::clip(array<std::int64_t>({-1, INT64_MAX}), 0, std::uint64_t{1} << 63),
             array<std::int64_t>({0, INT64_MAX}));
}

DEVICE_TEST("clip takes an array's limits as the nearest values of its own type") {
  CHECK_SAME(ig::clip(array<std::int8_t>({0, 0, 5}), array({200, -200, 7}), array({300, 300, 7})),
             array<std::int8_t>({127, 0, 7}));
  CHECK_SAME(ig::clip(array<std::uint8_t>({1, 200}), {}, array({-1, 256})),
             array<std::uint8_t>({0, 200}));
  CHECK_SAME(
      ig::clip(array<std::int64_t>({INT64_MAX - 1, 0}), array<std::uint64_t>({1, UINT64_MAX})),
      array<std::int64_t>({INT64_MAX - 1, INT64_MAX}));
  CHECK_SAME(ig::clip(array<std::uint64_t>({UINT64_MAX - 1, 0}), array<std::int8_t>({-1, -1})),
             array<std::uint64_t>({UINT64_MAX - 1, 0}));
  CHECK_REFUSED(ig::clip(array<std::uint8_t>({1}), 300), TypeError, "clip: 300 does not fit");
}

DEVICE_TEST("int64 and uint64 compare exactly") {
  const Array a = array<std::int64_t>({-1, INT64_MAX, INT64_MAX});
  const Array b = array<std::uint64_t>({UINT64_MAX, 1ULL << 63, INT64_MAX});
  CHECK_SAME(a < b, array({true, true, false}));
  CHECK_SAME(b <= a, array({false, false, true}));
  CHECK_SAME(a != b, array({true, true, false}));
}

DEVICE_TEST("operators and compound assignment") {
  Array x = array({6, -3});
  const Array before = x;
  ((x += 1) *= array<std::int64_t>({2, 3})) <<= 1;
  CHECK_SAME(x, array({28, -12}));
  CHECK_SAME(before, array({6, -3}));
  CHECK_SAME(!(x > 0) || (x && false), array({false, true}));
  CHECK_SAME(~x ^ +x, array({-1, -1}));
  CHECK_SAME(ig::bitcast(array({1.f}), ig::int32), array({0x3f800000}));
  CHECK_REFUSED(x /= 2, TypeError, "float64");
  CHECK_REFUSED(x += ig::zeros({2, 2}, ig::int32), ShapeError, "(2, 2)");
}

TEST_CASE("promotion follows NumPy, with host numbers weak") {
  using enum ig::DType;
  const auto of = [](ig::DType type) { return ig::zeros(1, type); };
  CHECK(ig::result_type(uint8, int8) == int16);
  CHECK(ig::result_type(uint64, int8) == float64);
  CHECK(ig::result_type(int16, float16) == float32);
  CHECK(ig::result_type(int32, complex64) == complex128);
  CHECK(ig::result_type(float16, bfloat16) == float32);
  CHECK(ig::result_type(int8, bfloat16) == bfloat16);
  CHECK((of(float32) * 2.0).dtype() == float32);
  CHECK((of(uint8) + 1).dtype() == uint8);
  CHECK((of(uint8) / 256).dtype() == float64);
  CHECK((of(int32) * 0.5).dtype() == float64);
  CHECK((of(uint8) * 0.5f).dtype() == float32);
  CHECK((of(bool_) + 1).dtype() == int64);
  CHECK((of(float32) * std::complex(0.0, 1.0)).dtype() == complex64);
  CHECK(ig::sqrt(of(int16)).dtype() == float32);
}

TEST_CASE("mistakes are refused by the call that makes them") {
  const Array x = ig::zeros(3, ig::float32);
  CHECK_REFUSED(ig::select(x, x, 0), TypeError, "select: the condition must be bool, not float32");
  CHECK_REFUSED(ig::select(ig::ones(1, ig::bool_), x, ig::zeros(5)), ShapeError,
                "select: shapes (3,) and (5,) do not broadcast");
  CHECK_REFUSED(ig::zeros(3, ig::uint8) + 300, TypeError, "add: 300 does not fit uint8");
  CHECK_REFUSED(ig::zeros(3, ig::uint8) + -1, TypeError, "-1 does not fit");
  CHECK_REFUSED(x & x, TypeError, "bitwise_and: not defined for float32");
  CHECK_REFUSED(ig::astype(ig::zeros(1, ig::complex64), ig::float32), TypeError, "imaginary");
  CHECK_REFUSED(ig::bitcast(x, ig::int64), TypeError, "one size");
  CHECK_REFUSED(x.to(ig::Device("cpu")) + x.to(ig::Device("reference")), DeviceError,
                "cpu and reference");
  CHECK_REFUSED(Array() + 1, ArgumentError, "no value");
}

DEVICE_TEST("64-bit integers divide exactly, whatever their sizes") {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> a(4000);
  std::vector<std::uint64_t> b(a.size());
  for (std::size_t k = 0; k < a.size(); ++k) {
    b[k] = random() >> random() % 64;
    const std::uint64_t whole = random() >> random() % 3 * (random() % 32);
    a[k] = k % 2 == 0 || b[k] == 0 ? whole : whole / b[k] * b[k] - k % 4 / 2;
  }
  for (const ig::DType type : {ig::uint64, ig::int64}) {
    CHECK_AGREES(ig::floor_divide(ig::bitcast(array(a), type), ig::bitcast(array(b), type)));
    CHECK_AGREES(ig::bitcast(array(a), type) % -ig::bitcast(array(b), type));
  }
}
