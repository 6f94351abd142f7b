// Products that kernels compute in tiles.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

/// Small whole numbers, whose sums are exact in any order.
Array whole(const ig::Shape& shape, int seed, ig::DType type = ig::float32) {
  Array x = ig::astype(sample(shape, ig::int8, seed) % 5 - 2, type);
  ig::eval(x);
  return x;
}

Array turned(const Array& x) { return ig::matrix_transpose(x); }

bool is_processor() { return ig::default_device().name().starts_with("cpu"); }

Array attend(const Array& q, const Array& k, const Array& v) {
  const Array places = ig::arange(q.shape()[-2]);
  const Array scores =
      ig::select(places <= places(Slice{}, ig::newaxis), ig::matmul(q, turned(k)) / 8, -1e4);
  const Array e = ig::exp(scores - ig::max(scores, {.axis = -1, .keepdims = true}));
  return ig::matmul(e / ig::sum(e, {.axis = -1, .keepdims = true}), v);
}

}  // namespace

DEVICE_TEST("tiles take any shape, view, producer and consumer") {
  // A GPU leaves floats to its library, but not integers.
  for (const ig::DType type : {ig::int32, ig::float32, ig::float64}) {
    CAPTURE(ig::to_string(type));
    check_all_agree([&] {
      const Array a = whole({2, 37, 35}, 1, type);
      const Array b = whole({67, 35}, 2, type);
      return std::vector{
          ig::maximum(ig::matmul(a, turned(b)) + b(Slice{}, 0), 1) + 1,
          turned(ig::matmul(ig::abs(b(Slice{{}, {}, -2})) + 1, turned(a(1) * 2))) + 1000,
          ig::matmul(turned(a), a) + ig::matmul(turned(b), b) + 1000};
    });
    if (!is_processor()) break;
  }
}

DEVICE_TEST("narrow integers are multiplied into the type that is named") {
  for (const ig::DType type : {ig::int8, ig::uint8, ig::int16}) {
    CAPTURE(ig::to_string(type));
    check_all_agree([&] {
      const Array a = sample({33, 34}, type, 1, true);
      const Array b = sample({34, 35}, type, 2, true);
      return std::vector{ig::matmul(a, b, {.dtype = ig::int32}),
                         ig::matmul(a(Slice{}, Slice{1, {}}), b(Slice{1, {}}))};
    });
  }
  CHECK(
      ig::matmul(ig::full(300, 127, ig::int8), ig::full(300, -128, ig::int8), {.dtype = ig::int32})
          .item<int>() == 300 * 127 * -128);
  CHECK_REFUSED(ig::matmul(ig::ones(2), ig::ones(2), {.dtype = ig::int32}), TypeError,
                "cannot be added up as int32");
}

DEVICE_TEST("a long sum is taken in parts") {
  if (is_simulated()) return;
  for (const ig::DType type : {ig::int16, ig::float32})
    CHECK_AGREES(ig::matmul(whole({2, 5, 8194}, 1, type), whole({2, 8194, 7}, 2, type)) + 1);
}

DEVICE_TEST("a sum of a broadcast product gets tiles, and rounds each product") {
  if (is_simulated()) return;
  check_all_agree([] {
    const Array a = whole({5, 1, 13, 66}, 1);
    const Array b = whole({70, 1, 66}, 2);
    return std::vector{
        ig::sum(a * b, {.axis = -1}) + 1000,
        ig::sum(b * ig::broadcast_to(a + 1, {5, 70, 13, 66}), {.axis = -1, .keepdims = true}) +
            1000};
  });
  if (!fuses()) return;
  // Each pair of terms cancels, unless the second product is exact.
  const Array a = ig::full({64, 64}, 1 + 0x1p-12, ig::float32);
  const Array b = a * ig::select(ig::arange(64) % 2 == 0, ig::ones(64, ig::float32), -1);
  CHECK(ig::all(ig::sum(a(Slice{}, ig::newaxis) * b, {.axis = -1}) == 0).item<bool>());
  if (ig::default_device().name() == "cpu" && __builtin_cpu_supports("fma"))
    CHECK(ig::all(ig::matmul(a, turned(b)) != 0).item<bool>());
}

DEVICE_TEST("a convolution with channels is the sum that defines it") {
  const Array x = whole({2, 8, 9, 8}, 1);
  const Array weights = whole({66, 4, 3, 3}, 2);
  const auto options = [](int groups) {
    return ig::ConvolveOptions{
        .padding = 2, .stride = {1, 2}, .dilation = {2, 1}, .channels = true, .groups = groups};
  };
  const Array all = ig::correlate(x, weights, options(2)) + 1000;
  ig::eval(all);
  for (const int output : {0, 32, 33, 65}) {
    const int first = output / 33 * 4;
    const Array one = ig::correlate(x(Slice{}, Slice{first, first + 4}),
                                    weights(Slice{output, output + 1}), options(1));
    CHECK_SAME(all(Slice{}, Slice{output, output + 1}), one + 1000);
  }
}

DEVICE_TEST("a kernel that is used again is packed once, until it changes") {
  if (!is_processor()) return;
  const Array x = sample({8, 6, 6}, ig::float32, 1);
  Array weights = sample({16, 8, 3, 3}, ig::float32, 2);
  const auto apply = [&](const Array& image) {
    return ig::correlate(image, weights, {.channels = true});
  };
  for (int round = 0; round < 3; ++round) {
    const Array first = ig::correlate(x, weights * 1, {.channels = true});
    ig::eval(first);
    ig::trim();
    for (int use = 0; use < 5; ++use) CHECK_SAME(apply(x), first);
    CHECK(ig::memory_report().spare_bytes >= weights.bytes());
    ig::trim();
    CHECK_SAME(ig::compile(apply)({x})[0], first);
    round == 0 ? weights.set(3, 1) : void(weights += 1);
    ig::eval(weights);
  }
  CHECK(ig::memory_report().spare_bytes == 0);
}

DEVICE_TEST("a matrix that is used again is packed once, and gives the same bits") {
  if (!is_processor()) return;
  for (const ig::DType type : {ig::float32, ig::float64}) {
    for (const bool is_turned : {false, true}) {
      // Sevenths make the order of a sum show.
      Array stored = sample(is_turned ? ig::Shape{320, 601} : ig::Shape{601, 320}, type, 2) / 7;
      const Array bias = sample(320, type, 3);
      ig::eval(stored, bias);
      const auto layer = [&](const Array& x) {
        return ig::maximum(ig::matmul(x, is_turned ? ig::matrix_transpose(stored) : stored) + bias,
                           0);
      };
      for (const int rows : {5, 16, 131}) {
        const Array x = sample({rows, 601}, type, 1);
        const Array first = layer(x);
        ig::eval(first);
        for (int use = 0; use < 3; ++use) CHECK_SAME(layer(x), first);
        ig::reset_stats();
        ig::eval(layer(x));
        CHECK(ig::stats().launches == 1);
        CHECK(ig::memory_report().spare_bytes >= stored.bytes());
        CHECK_SAME(ig::compile(layer)({x})[0], first);
        stored.set(rows, 1);
        ig::eval(stored);
        CHECK(ig::memory_report().spare_bytes == 0);
      }
    }
  }
}

DEVICE_TEST("a large kernel on a small image has the same bits once it is in panels") {
  if (!is_processor()) return;
  const Array x = sample({40, 7, 7}, ig::float32, 1);
  const Array weights = sample({256, 40, 3, 3}, ig::float32, 2) / 7;
  ig::eval(weights);
  const auto apply = [&] { return ig::correlate(x, weights, {.padding = 1, .channels = true}); };
  const Array first = apply();
  ig::eval(first);
  for (int use = 0; use < 4; ++use) CHECK_SAME(apply(), first);
  CHECK(ig::memory_report().spare_bytes >= weights.bytes());
}

DEVICE_TEST("weights are not packed near a memory limit") {
  if (!is_processor()) return;
  const Array x = sample({8, 256}, ig::float32, 1);
  const Array weights = sample({256, 256}, ig::float32, 2);
  ig::eval(x, weights);
  ig::set_memory_limit(ig::memory_report().live_bytes + 2 * weights.bytes());
  for (int use = 0; use < 5; ++use) ig::eval(ig::matmul(x, weights));
  CHECK(ig::memory_report().spare_bytes == 0);
  ig::set_memory_limit(std::nullopt);
}

DEVICE_TEST("a layer is one launch, and narrow weights stay narrow") {
  if (!is_processor()) return;
  const Array x = sample({100, 200}, ig::float32, 1);
  const Array halves = sample({200, 300}, ig::bfloat16, 2);
  const Array bytes = sample({200, 300}, ig::int8, 3);
  const Array scales = sample(300, ig::float32, 4);
  for (const Array& rows : {x, x(Slice{0, 1})}) {
    for (const Array& y :
         {ig::tanh(ig::matmul(rows, halves) + scales), ig::matmul(rows, bytes * scales)}) {
      ig::reset_stats();
      ig::eval(y);
      // One row is summed in blocks, whose totals are stored.
      const bool is_one_row = rows.shape()[0] == 1;
      CHECK(ig::stats().launches <= (is_one_row ? 2 : 1));
      CHECK(ig::stats().bytes_written <= (is_one_row ? 10 : 1) * y.bytes());
    }
  }
}

DEVICE_TEST("a matrix times its own transpose is symmetric") {
  if (!is_processor()) return;
  for (const auto& [type, rows] :
       {std::pair(ig::float32, 530), {ig::float64, 530}, {ig::float32, 149}, {ig::float64, 301}}) {
    const Array a = sample({rows, 520}, type, 1);
    const Array other = ig::copy(turned(a));
    ig::eval(other);
    CHECK(launches_for({ig::matmul(a, turned(a))}) == 2);
    CHECK(launches_for({ig::matmul(a, ig::conj(turned(a)))}) == 2);
    CHECK_SAME(ig::matmul(a, turned(a)), ig::matmul(a, other));
  }
}

DEVICE_TEST("attention stores no scores") {
  if (!is_processor()) return;
  const auto part = [](int seed) { return sample({2, 515, 16}, ig::float32, seed); };
  const Array y = attend(part(1), part(2), part(3));
  ig::reset_stats();
  ig::eval(y);
  CHECK(ig::stats().bytes_written < 2 * y.bytes());
  const Array keys = sample({8200, 16}, ig::float32, 4);
  const Array e = ig::exp(ig::matmul(part(1)(0), turned(keys)) / 64);
  const Array over_many = ig::matmul(e / ig::sum(e, {.axis = -1, .keepdims = true}), keys);
  ig::reset_stats();
  ig::eval(over_many);
  CHECK(ig::stats().bytes_written < 2 * over_many.bytes());
  const auto exact = [&](int seed) {
    return ig::astype(part(seed)(1, Slice{0, 300}), ig::float64);
  };
  CHECK_SAME(y(1, Slice{0, 300}), ig::astype(attend(exact(1), exact(2), exact(3)), ig::float32),
             1e-4);
}

DEVICE_TEST("the bits of a product depend on neither the threads nor the compiler") {
  if (!is_processor()) return;
  const Array a = sample({40, 9000}, ig::float32, 1);
  const Array b = sample({300, 700}, ig::float32, 2);
  const auto products = [&](int threads, ig::CompileMode mode) {
    const CompileScope scope(mode);
    const int before = ig::threads();
    ig::set_threads(threads);
    Array all =
        ig::concat({ig::ravel(ig::matmul(a, turned(a))), ig::ravel(ig::matmul(b, turned(b + 1)))});
    ig::eval(all);
    ig::set_threads(before);
    return all;
  };
  const Array one = products(1, ig::CompileMode::never);
  CHECK_SAME(products(5, ig::compile_mode()), one);
}

DEVICE_TEST("a batch of tiny matrices has the answers and the errors of each alone") {
  if (!is_processor()) return;
  namespace la = ig::linalg;
  for (const ig::DType type : {ig::float32, ig::float64}) {
    for (const int side : {1, 2, 3, 8}) {
      CAPTURE(side);
      const Array unit = ig::eye(side, {.dtype = type});
      // The large elements lie off the diagonal, so rows must be exchanged.
      Array a = sample({19, side, side}, type, 1) / 8 + 9 * ig::roll(unit, 1, {.axis = 0});
      const Array b = sample({19, side, 2}, type, 2);
      const Array definite = ig::matmul(a, turned(a));
      ig::eval(a, definite);
      const double tolerance = type == ig::float32 ? 1e-5 : 1e-13;
      for (const int k : {0, 9, 18}) {
        CHECK_SAME(la::det(a)(k), la::det(a(k)), tolerance);
        CHECK_SAME(la::slogdet(a).logabsdet(k), la::slogdet(a(k)).logabsdet, tolerance);
        CHECK_SAME(la::inv(a)(k), la::inv(a(k)), tolerance);
        CHECK_SAME(la::solve(a, b)(k), la::solve(a(k), b(k)), tolerance);
        CHECK_SAME(la::cholesky(definite)(k), la::cholesky(definite(k)), tolerance);
      }
      a.set(11, 0);
      CHECK(ig::astype(la::det(a)(11), ig::float64).item<double>() == 0);
      CHECK_REFUSED(ig::eval(la::inv(a)), LinAlgError, "11");
      CHECK_REFUSED(ig::eval(la::cholesky(ig::matmul(a, turned(a)))), LinAlgError, "11");
    }
  }
}
