#include "tests/dsl/lifted/samples.ingot.h"
#include "tests/dsl/lifted/uses.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("scan runs a filter in order along any axis") {
  for (const ig::Shape& shape : {ig::Shape{37}, {1}, {5, 1}, {3, 50}, {41, 3}, {2, 7, 19}}) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      const Array x = sample(shape, ig::float64, 1);
      const std::vector<Array> states = ig::scan(filter, {0, 1, 0}, x * 2, axis);
      if (fuses()) CHECK(launches_for(states) == 1);

      std::vector<double> want = ig::moveaxis(x, axis, -1).to_vector<double>();
      Biquad state = {};
      for (std::size_t k = 0; k < want.size(); ++k) {
        state = filter(k % shape[axis] == 0 ? Biquad{0, 1, 0} : state, want[k] * 2);
        want[k] = state.y;
      }
      CHECK(ig::moveaxis(states[0], axis, -1).to_vector<double>() == want);
    }
  }
}

DEVICE_TEST("scan takes a state for each line, numbers among its inputs, and tables") {
  const Array x = ig::array(std::vector<float>{4, 8, 0, 0}, {2, 2});
  CHECK_SAME(ig::scan(smooth, ig::array({0, 8}), {x, 0.5}, -1),
             ig::array(std::vector<float>{2, 5, 4, 2}, {2, 2}));
  CHECK_SAME(ig::scan(smooth, 0, {x, 0.5}, 0, {.reverse = true}),
             ig::array(std::vector<float>{2, 4, 0, 0}, {2, 2}));
  CHECK(ig::scan(smooth, 0, {x(Slice{0, 0}), 0.5}, 0).shape() == ig::Shape{0, 2});
  const Array parity = ig::array(std::vector{0, 1, 1, 0}, {2, 2});
  CHECK_SAME(ig::scan(follow, 0, {ig::array({1, 0, 1, 1}), parity}, 0), ig::array({1, 1, 0, 1}));
  CHECK_REFUSED(elements(ig::scan(follow, 0, {ig::array({1, 2}), parity}, 0)), IndexError,
                "index 2");
  CHECK_AGREES(ig::scan(
      smooth, ig::sum(sample({5, 70}, ig::int8, 1), {.axis = 1}),
      {sample({5, 9}, ig::float32, 2), ig::max(sample({9, 70}, ig::int8, 3), {.axis = 1}) * 0.001},
      1));

  CHECK_REFUSED(ig::scan(smooth, ig::zeros(3), {x, 1}, 0), ShapeError,
                "initial state of shape (3,)");
  CHECK_REFUSED(ig::scan(smooth, 0, {x, 1}, 2), ShapeError, "axis 2");
  CHECK_REFUSED(ig::scan(filter, 0, x, 0), ArgumentError, "has 3 members");
  CHECK_REFUSED(ig::scan(samples::escape, 0, {x, 1}, 0), TypeError, "must be the state");
}

DEVICE_TEST("two scans solve a batch of tridiagonal systems") {
  const ig::Shape shape = {is_simulated() ? 5 : 70, 33};
  const Array lower = ig::sin(sample(shape, ig::float64, 1));
  const Array upper = ig::sin(sample(shape, ig::float64, 2));
  const Array diagonal = 3 + ig::sin(sample(33, ig::float64, 3));
  const Array right = sample(shape, ig::float64, 4);
  ig::eval(lower, upper, diagonal);
  const Array x =
      ig::scan(substitute, 0, ig::scan(eliminate, {0, 0}, {lower, diagonal, upper, right}, 1), 1,
               {.reverse = true});
  if (fuses()) CHECK(launches_for({x}) <= 3);
  const Array padded = ig::pad(x, {{0, 0}, {1, 1}});
  CHECK_SAME(
      lower * padded(Slice{}, Slice{0, -2}) + diagonal * x + upper * padded(Slice{}, Slice{2, {}}),
      right, 1e-12);
}

DEVICE_TEST("reduce keeps the order of a function that does not commute") {
  for (const int size : {0, 1, 2, 480, 481, 720, 721, is_simulated() ? 1000 : 200003}) {
    const Array times = sample(size, ig::uint32, 1) * 2 + 1;
    const Array plus = sample(size, ig::uint32, 2);
    const std::vector<unsigned> all_times = times.to_vector<unsigned>();
    const std::vector<unsigned> all_plus = plus.to_vector<unsigned>();
    Affine want = {3, 5};
    for (int k = 0; k < size; ++k) want = compose(want, {all_times[k], all_plus[k]});
    const std::vector<Array> got = ig::reduce(compose, {3, 5}, {times, plus});
    CHECK(launches_for(got) <= (fuses() ? 6 : 100));
    CHECK(std::pair(got[0].item<unsigned>(), got[1].item<unsigned>()) ==
          std::pair(want.times, want.plus));
  }
}

DEVICE_TEST("reduce takes any axes, loops and complex numbers") {
  const Array x = ig::reshape(ig::arange(1, 25, ig::int32), {2, 3, 4}) * 6;
  CHECK(ig::reduce(common_divisor, 0, x).item<int>() == 6);
  CHECK_SAME(ig::reduce(common_divisor, 0, x, {.axis = {1, 0}}), ig::array({6, 12, 6, 24}));
  CHECK_SAME(ig::reduce(common_divisor, 4, x(ig::ellipsis, 1), {.axis = 1, .keepdims = true}),
             ig::full({2, 1}, 4, ig::int32));
  CHECK_SAME(ig::reduce(common_divisor, 7, x(Slice{0, 0}), {.axis = 0}),
             ig::full({3, 4}, 7, ig::int32));
  const std::complex i(0.0, 1.0);
  CHECK(ig::reduce(product, 2, ig::full(503, i)).item<std::complex<double>>() == -2.0 * i);
  CHECK_REFUSED(ig::reduce(smooth, 0, {x, x}), TypeError, "two values of the type that it returns");
}
