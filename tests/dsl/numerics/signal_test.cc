#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::ConvolveMode;
using ig::Slice;

DEVICE_TEST("convolution and correlation give NumPy's answers in each mode") {
  const Array x = ig::array({1, 2, 3, 4, 5});
  const Array k = ig::array({1, 10});
  check_pairs({
      {ig::convolve(x, k), ig::array({1, 12, 23, 34, 45, 50})},
      {ig::convolve(x, k, {ConvolveMode::same}), ig::array({1, 12, 23, 34, 45})},
      {ig::convolve(k, x, {ConvolveMode::valid}), ig::array({12, 23, 34, 45})},
      {ig::correlate(x, k), ig::array({21, 32, 43, 54})},
      {ig::correlate(x, k, {ConvolveMode::same}), ig::array({10, 21, 32, 43, 54})},
      {ig::correlate(k, x, {ConvolveMode::same}), ig::array({54, 43, 32, 21, 10})},
      {ig::correlate(x, k, {.padding = {{1, 0}}, .stride = 2, .dilation = 3}), ig::array({30, 52})},
      {ig::correlate(k, k * std::complex<double>(0, 1)),
       ig::array({std::complex<double>(0, -101)})},
  });
  CHECK_REFUSED(ig::correlate(k, x, {.padding = 0}), ShapeError, "does not fit");
  CHECK_SAME(
      ig::correlate(k, x * std::complex<double>(0, 1), {ConvolveMode::full}),
      ig::correlate(k(ig::newaxis), x * std::complex<double>(0, 1), {ConvolveMode::full})(0));
  CHECK_SAME(ig::convolve(ig::ones({2, 2}), ig::ones({5, 5}), {ConvolveMode::same}),
             ig::full({2, 2}, 4.0));
  CHECK_REFUSED(ig::correlate(ig::ones({2, 6}), ig::ones({4, 1})), ShapeError, "does not fit");
  CHECK_REFUSED(ig::correlate(x, k, {.stride = 0}), ArgumentError, "stride (0,)");
  CHECK_REFUSED(ig::correlate(x, k, {.channels = true}), ShapeError, "(outputs, inputs");
  CHECK_REFUSED(ig::convolve(x, k, {ConvolveMode::full, 1}), ArgumentError, "not both");
}

DEVICE_TEST("channels, groups and batches in 1 to 3 dimensions are sums of shifted products") {
  for (int rank = 1; rank <= 3; ++rank) {
    ig::Shape shape = {2, 4};
    ig::Shape window = {6, 2};
    for (int k = 0; k < rank; ++k) shape.push_back(4 + k), window.push_back(2);
    const Array x = sample(shape, ig::int32, 1);
    const Array w = sample(window, ig::int32, 2);
    const Array got = ig::correlate(x, w, {.stride = 2, .channels = true, .groups = 2});

    const ig::DeviceScope scope(ig::Device("reference"));
    const Array signal = sample(shape, ig::int32, 1);
    const Array weights = sample(window, ig::int32, 2);
    Array want = ig::zeros(got.shape(), ig::int32);
    for (int place = 0; place < 12 << rank; ++place) {
      const int output = place % 6;
      const int input = place / 6 % 2;
      std::vector<ig::Index> read = {Slice{}, output / 3 * 2 + input};
      std::vector<ig::Index> weight = {output, input};
      for (int k = 0; k < rank; ++k) {
        const int offset = place / 12 >> k & 1;
        read.emplace_back(Slice{offset, offset + 2 * got.shape()[2 + k], 2});
        weight.emplace_back(offset);
      }
      want = ig::scatter_add(
          want, {Slice{}, output},
          signal(std::span<const ig::Index>(read)) * weights(std::span<const ig::Index>(weight)));
    }
    CHECK_SAME(got, want);
  }
}

DEVICE_TEST("a convolution stores no windows") {
  if (!fuses()) return;
  const Array image = sample({40, 50}, ig::float32, 1);
  const Array kernel = sample({5, 5}, ig::float32, 2);
  CHECK(launches_for({ig::maximum(ig::correlate(image * 2, kernel), 0)}) == 1);
  ig::reset_stats();
  ig::eval(ig::convolve(image, kernel));
  CHECK(ig::stats().bytes_written < 3 * 48 * 58 * 4);
}

DEVICE_TEST("pools leave their padding out") {
  const Array x = ig::array(std::vector{-1, -5, -3, -4, -2, -6}, {2, 3});
  check_pairs({
      {ig::max_pool(x, {2, 2}, {.stride = 1}), ig::array(std::vector{-1, -2}, {1, 2})},
      {ig::max_pool(x, 2, {.padding = {0, 1}}), ig::array(std::vector{-1, -3, -2, -6}, {2, 2})},
      {ig::mean_pool(x, 2, {.padding = {0, 1}}),
       ig::array(std::vector{-3.0, -3.0, -3.0, -6.0}, {2, 2})},
  });
  CHECK_REFUSED(ig::max_pool(x, 2, {.padding = 2}), ArgumentError, "less than the window");
  CHECK_REFUSED(ig::mean_pool(x, {3, 3}), ShapeError, "does not fit");
}

DEVICE_TEST("interpolation is linear inside, and flat beyond the ends") {
  const Array knots = ig::array({0, 1, 3});
  const Array at = ig::array<double>({-1, 0, 0.5, 2, 3, 9, NAN});
  const Array image = ig::array(std::vector<std::uint8_t>{0, 4, 8, 20}, {2, 2});
  check_pairs({
      {ig::interp(at, knots, ig::array({2, 4, 0})), ig::array<double>({2, 2, 3, 2, 0, 0, NAN})},
      {ig::interp(at, knots, ig::array({2, 4, 0}), {-7, 7}),
       ig::array<double>({-7, 2, 3, 2, 0, 7, NAN})},
      {ig::interpolate(ig::array({1.0, HUGE_VAL}), {at}),
       ig::array<double>({1, 1, HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL, NAN})},
      {ig::interpolate(image, {ig::array({0.5F, 5.F}), ig::array({0.5F, 0.25F})}),
       ig::array({8.F, 11.F})},
      {ig::resize_linear(image, 4),
       ig::array(std::vector<float>{0, 1, 3, 4, 8, 11, 17, 20}, {2, 4})},
      {ig::resize_linear(image, {1, 1}), ig::full({1, 1}, 8.F)},
  });
  CHECK_REFUSED(ig::interp(at, knots, at), ShapeError, "one length");
  CHECK_REFUSED(ig::resize_linear(knots, {2, 2}), ShapeError, "does not end in 2 axes");
}

TEST_CASE("a padding or a dilation that would overflow is refused") {
  const Array x = ig::ones({1, 4});
  CHECK_REFUSED(ig::correlate(x, x, {.padding = INT64_MAX}), ArgumentError, "the padding");
  CHECK_REFUSED(ig::correlate(x, x, {.padding = INT64_MIN}), ArgumentError, "the padding");
  CHECK_REFUSED(ig::convolve(x, ig::ones({1, 1LL << 57}), {.dilation = INT32_MAX}), ShapeError,
                "the dilated kernel");
}
