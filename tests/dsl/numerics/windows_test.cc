// The quick ways to take windows, medians and convolutions, against the plain ones. Python's tests
// compare the filters that are built on them with SciPy and OpenCV.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("a moving reduction is that of each window") {
  const Array x = sample({2, 600}, ig::int16, 1);
  for (const int size : {1, 7, 8, 31, 255, 300, 600}) {
    CAPTURE(size);
    const Array windows = ig::sliding_window_view(x, size, {1});
    check_pairs({{ig::moving_sum(x, size), ig::sum(windows, {-1})},
                 {ig::moving_max(ig::matrix_transpose(x), size, 0),
                  ig::matrix_transpose(ig::max(windows, {-1}))}});
  }
  CHECK_REFUSED(ig::moving_min(x, 601), ShapeError, "does not fit");
}

DEVICE_TEST("a large number or a NaN changes only the windows that hold it") {
  for (const int size : {40, 300}) {
    for (const float odd : {1e30F, NAN}) {
      Array x = ig::ones(1000, ig::float32);
      x.set(500, odd);
      CHECK(ig::count_nonzero(ig::moving_mean(x, size) != 1).item<std::int64_t>() == size);
    }
  }
}

DEVICE_TEST("a large pool has the values of a plain one") {
  const Array x = sample({20, 23}, ig::int8, 1);
  const ig::PoolOptions options = {.stride = ig::Shape{1, 2}, .padding = 2};
  const auto windows = [&](const Array& values, int beyond) {
    return ig::sliding_window_view(ig::pad(values, 2, {.constant_values = beyond}), {9, 6})(
        Slice{}, Slice{{}, {}, 2});
  };
  CHECK_SAME(ig::max_pool(x, {9, 6}, options), ig::max(windows(x, -128), {{2, 3}}));
  CHECK_SAME(ig::mean_pool(x, {9, 6}, options),
             ig::sum(windows(x, 0), {{2, 3}}) / ig::sum(windows(ig::ones_like(x), 0), {{2, 3}}),
             1e-14);
}

DEVICE_TEST("short rows are sorted as long ones are") {
  for (const auto& [length, type] :
       {std::pair(3, ig::float32), {8, ig::float64}, {13, ig::int8}, {2, ig::bool_}}) {
    const Array x = sample({520, length}, type, 1, true);
    const auto by_halves = [&](const auto& f) {
      return ig::concat({f(x(Slice{0, 260})), f(x(Slice{260, {}}))});
    };
    for (const bool descending : {false, true}) {
      const auto sort = [&](const Array& rows) {
        return ig::sort(rows, {.descending = descending});
      };
      CHECK_SAME(sort(x), by_halves(sort));
    }
    const auto median = [](const Array& rows) { return ig::median(rows, {1}); };
    CHECK_SAME(median(x), by_halves(median), 1e-30);
  }
}

DEVICE_TEST("a small median filter stores only its result") {
  const Array x = sample({40, 50}, ig::uint8, 1);
  const Array filtered = ig::ndimage::median_filter(x, 3);
  if (fuses() && plans_everything()) CHECK(launches_for({filtered}) == 1);
  CHECK_SAME(filtered(9, 9), ig::sort(ig::ravel(x(Slice{8, 11}, Slice{8, 11})))(4));
}

DEVICE_TEST("filters and draws agree with the interpreter") {
  const auto image = [] { return sample({24, 30}, ig::uint8, 1); };
  const auto agrees = [](const std::function<Array()>& build) {
    CHECK(difference_from_reference(build, 1e-4) == "");
  };
  agrees([&] { return ig::ndimage::rotate(ig::astype(image(), ig::float32), 20); });
  agrees([&] { return ig::ndimage::label(image() % 2).labels; });
  agrees([&] { return ig::ndimage::canny(image(), 10, 40); });
  agrees([&] { return ig::lfilter(ig::array({1.0, 2.0}), ig::array({2.0, -1.0, 0.5}), image()); });
  agrees([&] { return ig::linalg::lu(sample({4, 3}, ig::float64, 1)).l; });
  agrees([] { return ig::random::poisson(ig::arange(40), 40, {.key = ig::random::Key(1)}); });
  agrees([] { return ig::random::beta(0.5, 2, 40, {.key = ig::random::Key(1)}); });
}
