// Reductions: their answers, their types, and what they cost.
#include <cmath>
#include <complex>

#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::newaxis;
using ig::Slice;

namespace {

using Longs = std::vector<std::int64_t>;

Array matrix() { return ig::array(std::vector{3, -1, 0, 4, 5, -2}, {2, 3}); }

Array softmax(const Array& x, int axis) {
  const Array e = ig::exp(x - ig::max(x, {.axis = axis, .keepdims = true}));
  return e / ig::sum(e, {.axis = axis, .keepdims = true});
}

}  // namespace

DEVICE_TEST("reductions give NumPy's answers") {
  const Array x = matrix();
  check_pairs({
      {ig::sum(x), ig::asarray(9)},
      {ig::sum(x, {.axis = 0}), ig::array(Longs{7, 4, -2})},
      {ig::sum(x, {.axis = -1, .keepdims = true}), ig::array(Longs{2, 7}, {2, 1})},
      {ig::sum(x * 50, {.axis = 1, .dtype = ig::int8}), ig::array<std::int8_t>({100, 94})},
      {ig::sum(x, {.axis = ig::Shape()}), ig::astype(x, ig::int64)},
      {ig::prod(x, {.axis = 1}), ig::array(Longs{0, -40})},
      {ig::min(x, {.axis = 0}), ig::array({3, -1, -2})},
      {ig::max(x, {.axis = {1, 0}, .keepdims = true}), ig::array(std::vector{5}, {1, 1})},
      {ig::argmin(x), ig::asarray(5)},
      {ig::argmax(x, {.keepdims = true}), ig::array(Longs{4}, {1, 1})},
      {ig::argmax(x, {.axis = 1}), ig::array(Longs{0, 1})},
      {ig::mean(x, {.axis = 0}), ig::array({3.5, 2.0, -1.0})},
      {ig::var(x, {.axis = 0}), ig::array({0.25, 9.0, 1.0})},
      {ig::var(x, {.axis = 0, .correction = 1}), ig::array({0.5, 18.0, 2.0})},
      {ig::var(x, {.axis = 0, .correction = 2}), ig::full(3, double{NAN})},
      {ig::std(x, {.axis = 0}), ig::array({0.5, 3.0, 1.0})},
      {ig::any(x > 3, {.axis = 1}), ig::array({false, true})},
      {ig::all(x, {.axis = 0}), ig::array({true, true, false})},
      {ig::count_nonzero(x, {.axis = 1}), ig::array(Longs{2, 3})},
      {ig::sum(ig::array({-0.0})), ig::asarray(0.0)},
      {ig::sum(ig::array({-0.0, -0.0})), ig::asarray(0.0)},
  });
}

TEST_CASE("reductions have NumPy's result types") {
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(ig::to_string(type));
    const Array x = ig::ones({2, 3}, type);
    const bool whole = ig::jit::kind_of(type) < ig::jit::Kind::floating;
    const ig::DType total = ig::jit::is_unsigned(type) ? ig::uint64 : ig::int64;
    const ig::DType fraction = whole ? ig::float64 : type;
    CHECK(ig::sum(x).dtype() == (whole ? total : type));
    CHECK(ig::prod(x).dtype() == (whole ? total : type));
    CHECK(ig::mean(x).dtype() == fraction);
    CHECK(ig::logsumexp(x).dtype() == fraction);
    CHECK(ig::std(x).dtype() == ig::jit::part_type(fraction));
    CHECK(ig::any(x).dtype() == ig::bool_);
    CHECK(ig::count_nonzero(x).dtype() == ig::int64);
    if (!ig::jit::is_complex(type)) CHECK(ig::max(x).dtype() == type);
  }
}

DEVICE_TEST("every type reduces along rows and columns") {
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(ig::to_string(type));
    check_all_agree([&] {
      const Array small = ig::astype(sample({19, 37}, ig::int8, 1), type);
      ig::eval(small);
      const Array x = ig::real(sample({19, 37}, type, 2, true));
      return std::vector{ig::sum(small, {.axis = 0}), ig::sum(small, {.axis = 1}),
                         ig::abs(ig::max(x, {.axis = 0})), ig::argmin(x, {.axis = 1})};
    });
  }
}

DEVICE_TEST("narrow types accumulate in wider ones") {
  check_pairs({
      {ig::sum(ig::ones(4100, ig::float16)), ig::asarray(4100, ig::float16)},
      {ig::mean(ig::full(300, 60000, ig::float16)), ig::asarray(60000, ig::float16)},
      {ig::sum(ig::ones(1000, ig::bfloat16)), ig::asarray(1000, ig::bfloat16)},
      {ig::sum(ig::full(32767, 65535, ig::uint16)), ig::asarray(32767LL * 65535, ig::uint64)},
      {ig::sum(ig::full(32769, 65535, ig::uint16)), ig::asarray(32769LL * 65535, ig::uint64)},
      {ig::sum(ig::full(3, INT32_MIN, ig::int32)), ig::asarray(3LL * INT32_MIN)},
  });
}

DEVICE_TEST("complex numbers reduce") {
  using C = std::complex<double>;
  const Array z = ig::array({C(1, 2), C(3, -1), C(0, 1), C(2, 0), C(-1, 3)});
  check_pairs({{ig::sum(z), ig::asarray(C(5, 5))},
               {ig::prod(z), ig::asarray(C(-20, -40))},
               {ig::mean(z), ig::asarray(C(1, 1))},
               {ig::var(z), ig::asarray(4.0)},
               {ig::all(z), ig::asarray(true)}});
}

DEVICE_TEST("NaN wins and ties go to the first") {
  const Array x = ig::array({3.F, NAN, 1.F, 5.F, NAN});
  const std::int64_t length = is_simulated() ? 2003 : 1000003;
  const Array late = ig::arange(length) >= length - 70;
  const Array holes = ig::select(late, NAN, 1.F);
  check_pairs({{ig::max(x), ig::asarray(NAN)},
               {ig::min(x), ig::asarray(NAN)},
               {ig::argmax(x), ig::asarray(1)},
               {ig::argmin(x), ig::asarray(1)},
               {ig::argmin(late), ig::asarray(0)},
               {ig::argmax(late), ig::asarray(length - 70)},
               {ig::argmin(holes), ig::asarray(length - 70)},
               {ig::argmax(ig::full(length, -INFINITY)), ig::asarray(0)}});
}

DEVICE_TEST("logsumexp neither overflows nor trips on infinities") {
  constexpr float inf = INFINITY;
  const Array x = ig::array(
      std::vector<float>{1000, 1000, -1000, -1000, -inf, -inf, inf, -inf, -inf, 2, NAN, inf},
      {6, 2});
  CHECK_SAME(ig::logsumexp(x, {.axis = 1}),
             ig::array({1000.6931472F, -999.3068528F, -inf, inf, 2.F, NAN}), 1e-6);
}

DEVICE_TEST("an empty reduction gives the identity") {
  const Array x = ig::zeros({0, 2}, ig::float32);
  check_pairs({{ig::sum(x, {.axis = 0}), ig::zeros(2, ig::float32)},
               {ig::prod(x), ig::asarray(1.F)},
               {ig::max(x, {.axis = 1}), ig::zeros(0, ig::float32)},
               {ig::argmax(x, {.axis = 1}), ig::zeros(0, ig::int64)},
               {ig::all(x), ig::asarray(true)},
               {ig::any(x), ig::asarray(false)},
               {ig::mean(x), ig::asarray(NAN)},
               {ig::var(x), ig::asarray(NAN)},
               {ig::logsumexp(x), ig::asarray(-INFINITY)}});
}

TEST_CASE("reductions refuse bad arguments") {
  const Array z = ig::ones(2, ig::complex64);
  CHECK_REFUSED(ig::max(ig::zeros({2, 0}), {.axis = 1}), ShapeError,
                "max: axis 1 of shape (2, 0) is empty");
  CHECK_REFUSED(ig::argmin(ig::zeros(0)), ShapeError, "argmin: axis 0 of shape (0,) is empty");
  CHECK_REFUSED(ig::sum(matrix(), {.axis = 2}), ShapeError, "sum: axis 2 is out of range");
  CHECK_REFUSED(ig::std(matrix(), {.axis = {0, -2}}), ShapeError, "std: axis 0 is repeated");
  CHECK_REFUSED(ig::min(z), TypeError, "min: not defined for complex64");
  CHECK_REFUSED(ig::sum(z, {.dtype = ig::float32}), TypeError, "sum: converting complex64");
}

DEVICE_TEST("softmax and layer norm are one launch each") {
  const ig::Shape shape = {is_simulated() ? 9 : 300, is_simulated() ? 131 : 1003};
  const auto layer_norm = [&] {
    const Array x = sample(shape, ig::float32, 1);
    return (x - ig::mean(x, {.axis = 1, .keepdims = true})) /
           ig::sqrt(ig::var(x, {.axis = 1, .keepdims = true}) + 1e-5) *
           sample(shape[1], ig::float32, 2);
  };
  const auto over_rows = [&] { return softmax(sample(shape, ig::float32, 1) * 4, 1); };
  const auto over_columns = [&] { return softmax(sample(shape, ig::float32, 1), 0); };
  CHECK(difference_from_reference(layer_norm, 1e-5) == "");
  CHECK(difference_from_reference(over_rows, 1e-6) == "");
  CHECK(difference_from_reference(over_columns, 1e-6) == "");
  if (!fuses()) return;
  CHECK(launches_for({layer_norm()}) == 1);
  CHECK(launches_for({over_rows()}) == 1);
}

DEVICE_TEST("reductions of the same data share launches") {
  if (!fuses()) return;
  const Array x = sample({300, is_simulated() ? 40 : 1000}, ig::float32, 1);
  for (const ig::Axes& axis : {ig::Axes(), ig::Axes(0), ig::Axes(1)}) {
    const std::int64_t alone = launches_for({ig::sum(x, {axis})});
    CHECK(alone <= 2);
    CHECK(launches_for({ig::mean(x, {axis}), ig::sqrt(ig::sum(x * x, {axis})), ig::min(x, {axis}),
                        ig::any(x > 7, {axis})}) <= alone);
  }
}

DEVICE_TEST("pairwise distances are never stored") {
  const std::int64_t count = is_simulated() ? 100 : 1000;
  const auto nearest = [&] {
    const Array points = ig::astype(sample({count, 8}, ig::int8, 1), ig::float32);
    const Array centres = ig::astype(sample({60, 8}, ig::int8, 2), ig::float32);
    const Array squares = ig::square(points(Slice{}, newaxis) - centres);
    return ig::argmin(ig::sum(squares, {.axis = 2}), {.axis = 1});
  };
  const std::int64_t held = ig::stats().peak_bytes;
  const std::int64_t launches = launches_for({nearest()});
  if (fuses()) {
    CHECK(launches <= 2);
    CHECK(ig::stats().peak_bytes - held < count * 60 * 4);
  }
  CHECK_AGREES(nearest());
}

DEVICE_TEST("pairwise forces are never stored") {
  const std::int64_t count = is_simulated() ? 67 : 301;
  const auto forces = [&] {
    const Array p = sample({count, 3}, ig::float64, 1);
    const Array d = p - p(Slice{}, newaxis);
    return ig::sum(d / (ig::sum(d * d, {.axis = 2, .keepdims = true}) + 0.5), {.axis = 1});
  };
  const std::int64_t held = ig::stats().peak_bytes;
  ig::eval(forces());
  if (fuses()) CHECK(ig::stats().peak_bytes - held < count * count * 8);
  CHECK(difference_from_reference(forces, 1e-12) == "");
}

DEVICE_TEST("long float32 sums stay accurate along every axis") {
  if (is_simulated()) return;
  constexpr std::int64_t length = 20000000;
  const auto tenths = [](const ig::Shape& shape) { return ig::full(shape, 0.1F); };
  const auto totals = [](const ig::Shape& shape) { return ig::full(shape, 0.1F * length); };
  CHECK_SAME(ig::sum(tenths(length)), totals({}), 1e-5);
  CHECK_SAME(ig::sum(tenths({3, length}), {.axis = 1}), totals(3), 1e-5);
  CHECK_SAME(ig::sum(tenths({length, 2}), {.axis = 0}), totals(2), 1e-5);
  CHECK_SAME(ig::sum(tenths({length, 33}), {.axis = 0}), totals(33), 1e-4);
  CHECK_SAME(ig::sum(tenths({length / 2, 3, 2}), {.axis = {0, 2}}), totals(3), 1e-5);
}

DEVICE_TEST("variance survives a large offset") {
  const Array x = ig::astype(ig::arange(4000) % 2, ig::float32) + 10000;
  CHECK_SAME(ig::var(x), ig::asarray(0.25F), 1e-4);
}

DEVICE_TEST("a reduction may pass 2^32 elements") {
  if (is_simulated()) return;
  constexpr std::int64_t length = (std::int64_t{1} << 32) + 1001;
  const std::int64_t held = ig::stats().peak_bytes;
  CHECK(ig::sum(ig::arange(length) & 1).item<std::int64_t>() == length / 2);
  CHECK(ig::stats().peak_bytes - held < 64000000);
}

DEVICE_TEST("float sums have the same bits with any number of threads") {
  if (is_simulated()) return;
  const Array x = sample({1201, 997}, ig::float32, 1);
  const auto sums = [&](int threads) {
    ig::set_threads(threads);
    std::vector results = {ig::sum(x), ig::sum(x, {.axis = 0}), ig::var(x, {.axis = 1}),
                           ig::sum(x(Slice{}, Slice{0, 3}), {.axis = 0}),
                           ig::cumulative_sum(ig::reshape(x, -1))(Slice{{}, {}, 1001})};
    ig::eval(results);
    return results;
  };
  const int before = ig::threads();
  const std::vector<Array> want = sums(1);
  for (const int threads : {2, 7}) {
    const std::vector<Array> got = sums(threads);
    for (std::size_t k = 0; k < want.size(); ++k) CHECK_SAME(got[k], want[k]);
  }
  ig::set_threads(before);
}

DEVICE_TEST("rows that a kernel takes together have the bits of rows taken alone") {
  if (!ig::default_device().name().starts_with("cpu")) return;
  const Array x = sample({2051, 1027}, ig::float32, 1);
  const Array weights = sample(1027, ig::float32, 2);
  const auto reductions = [&](const Array& rows) {
    return std::array{ig::matmul(rows, weights), ig::max(rows, {.axis = 1}),
                      ig::argmin(rows, {.axis = 1})};
  };
  const auto whole = reductions(x);
  for (const Array& each : whole) ig::eval(each);
  for (const Slice few : {Slice{0, 70}, Slice{-70, {}}}) {
    const auto alone = reductions(x(few));
    for (std::size_t k = 0; k < whole.size(); ++k) CHECK_SAME(whole[k](few), alone[k]);
  }
}

DEVICE_TEST("a sum over short axes has the same bits when its small operands are spread") {
  if (!ig::default_device().name().starts_with("cpu")) return;
  for (const ig::Shape& shape : {ig::Shape{700, 11, 13}, {3000, 3, 2, 5}}) {
    const Array x = sample(shape, ig::float32, 1);
    const Array across = sample(shape[-1], ig::float32, 2);
    const Array down = sample({shape[-2], 1}, ig::float32, 3);
    const Array centres = x.ndim() == 3 ? x(Slice{}, Slice{0, 1}, Slice{0, 1})
                                        : x(Slice{}, Slice{}, Slice{0, 1}, Slice{0, 1});
    const ig::Axes axes = x.ndim() == 3 ? ig::Axes({1, 2}) : ig::Axes({1, 2, 3});
    const auto terms = [&] {
      return std::array{x * across, x * ((across - centres) * (across - centres) + down),
                        ig::exp(across - centres) * down};
    };
    for (std::size_t k = 0; k < 3; ++k) {
      const Array stored = terms()[k];
      ig::eval(stored);
      CHECK_SAME(ig::sum(terms()[k], {.axis = axes}), ig::sum(stored, {.axis = axes}));
      CHECK_SAME(ig::sum(terms()[k]), ig::sum(stored));
    }
    if (plans_everything()) CHECK(launches_for({ig::sum(x * across, {.axis = axes})}) == 2);
  }
}

DEVICE_TEST("an extreme puts -0 below 0, wherever each lies") {
  for (const ig::DType type : {ig::float32, ig::float64}) {
    for (const int length : {3, 70}) {
      const Array odd = ig::eye(length) > 0;
      ig::eval(odd);
      const Array zero = ig::zeros({length, length}, type);
      for (const int axis : {0, 1}) {
        const auto is_negative = [](const Array& x) { return ig::signbit(x).to_vector<bool>(); };
        const std::vector all(length, true);
        const std::vector none(length, false);
        CHECK(is_negative(ig::max(ig::select(odd, zero, -zero), {.axis = axis})) == none);
        CHECK(is_negative(ig::min(ig::select(odd, -zero, zero), {.axis = axis})) == all);
        CHECK(is_negative(ig::max(ig::select(odd, -zero, zero - 1), {.axis = axis})) == all);
        CHECK(is_negative(ig::min(ig::select(odd, zero, zero + 1), {.axis = axis})) == none);
      }
    }
  }
}

DEVICE_TEST("any and all find one element wherever it lies") {
  constexpr int length = 700'003;
  const Array place = ig::arange(length);
  for (const int odd : {0, 40'000, length / 2, length - 1, length}) {
    CHECK(ig::any(place == odd).item<bool>() == (odd < length));
    CHECK(ig::all(place != odd).item<bool>() == (odd == length));
  }
  // A bad index is found even after the answer is known.
  const Array table = ig::ones(length - 1);
  CHECK_REFUSED(ig::any(ig::take(table, place) > 0).item<bool>(), IndexError, "700002");
}
