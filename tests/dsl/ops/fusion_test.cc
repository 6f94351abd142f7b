// Fusion and caching, asserted by counting launches, kernels and bytes.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("a fused expression allocates no buffer but its results") {
  if (!fuses()) return;
  const Array x = sample(4099, ig::float32, 1);
  const Array y = sample(4099, ig::float32, 2);
  ig::reset_stats();
  const Array product = x * y;
  CHECK(launches_for({product + x, ig::exp(product) - y, product > 0}) == 1);
  CHECK(ig::stats().allocations == 3);
  CHECK(ig::stats().bytes_written == 4099 * 9);
}

DEVICE_TEST("results that are equal, or feed each other, are all right") {
  const Array x = ig::array({1, 2});
  const Array a = x + x;
  const Array twin = x + x;
  const Array b = a * ig::flip(a);
  ig::eval(b, a, twin, a, x);
  CHECK_SAME(a, ig::array({2, 4}));
  CHECK_SAME(twin, a);
  CHECK_SAME(b, ig::array({8, 8}));
}

DEVICE_TEST("the same ops in another wiring are another plan") {
  const Array a = ig::array({3});
  const Array b = ig::array({5});
  const Array c = ig::array({2});
  CHECK(((a + b) * (a + c) - (a + c)).item<int>() == 35);
  CHECK(((a + b) * (a + c) - (a + b)).item<int>() == 32);
  CHECK((a + a).item<int>() == 6);
  CHECK((a + b).item<int>() == 8);
}

DEVICE_TEST("a changed scalar or offset never compiles") {
  const Array x = ig::array(std::vector<int>(500, 1)) + ig::arange(500, ig::int32);
  ig::eval(x);
  ig::reset_stats();
  for (int k = 0; k < 40; ++k)
    CHECK((x(Slice{k, k + 50}) * k + 2).to_vector<int>()[1] == (k + 2) * k + 2);
  CHECK(ig::stats().kernels <= 1);
}

DEVICE_TEST("a changed shape rarely compiles") {
  const Array x = sample({60, 80}, ig::float32, 1);
  ig::reset_stats();
  for (int k = 40; k < 80; ++k) ig::eval(ig::reshape(x, -1)(Slice{0, 11 * k}) * 2 + 1);
  CHECK(ig::stats().kernels <= 3);
  ig::reset_stats();
  for (int k = 40; k < 60; ++k) ig::eval(x(Slice{0, k}, Slice{0, k + 9}) + x(0, Slice{0, k + 9}));
  CHECK(ig::stats().kernels <= 4);
}

DEVICE_TEST("a costly value under a broadcast is computed once") {
  if (!plans_everything()) return;
  const Array row = ig::exp(ig::sin(sample(40, ig::float32, 1)));
  CHECK(launches_for({ig::copy(sample({100, 40}, ig::float32, 2) * row)}) == 2);
}

DEVICE_TEST("a handle alone forces no store") {
  if (!fuses()) return;
  const Array x = sample(1000, ig::int32, 1);
  const Array outer = x(Slice{}, ig::newaxis) * x;
  ig::reset_stats();
  for (int k = 0; k < 6; ++k) ig::eval(outer(k) + 1);
  CHECK(ig::stats().bytes_written == 6 * 4000);
}

DEVICE_TEST("a held value that grows in a loop settles") {
  const Array a = sample(100, ig::int32, 1);
  for (Array b : {ig::array(std::vector<int>(100)), ig::zeros(100, ig::int32)}) {
    ig::reset_stats();
    for (int step = 0; step < 100; ++step) {
      b = b + 2;
      ig::eval(b + a);
    }
    CHECK(ig::stats().kernels <= 6);
    CHECK(b.to_vector<int>() == std::vector<int>(100, 200));
  }
}

DEVICE_TEST("a loop without eval settles on a few kernels") {
  const int steps = is_simulated() ? 3000 : 100000;
  Array x = ig::array<std::uint32_t>({1, 2, 3});
  std::uint32_t want = 3;
  for (int step = 0; step < steps; ++step) {
    x = (x * 3 + step) ^ 5;
    want = (want * 3 + step) ^ 5;
  }
  CHECK(x.to_vector<std::uint32_t>()[2] == want);
  CHECK(ig::stats().kernels <= 8);
}

DEVICE_TEST("a loop that carries several values settles too") {
  const auto run = [](auto x, auto y, int steps) {
    auto total = x;
    for (int step = 0; step < steps; ++step) {
      auto next = x * y + 1U;
      y = y + x;
      x = next;
      total = total + (x ^ y);
    }
    return total;
  };
  const auto kernels_for = [&](int steps) {
    ig::reset_stats();
    CHECK(run(ig::array({3U}), ig::array({5U}), steps).item<unsigned>() == run(3U, 5U, steps));
    return ig::stats().kernels;
  };
  // A device that takes few parameters splits each stretch of the loop into more kernels.
  const int most = is_simulated() ? 20 : 14;
  CHECK(kernels_for(1500) <= most);
  CHECK(kernels_for(6000) <= most);
}

DEVICE_TEST("a ring of coupled values settles") {
  if (is_simulated()) return;
  const auto run = [](auto ring) {
    for (int step = 0; step < 1000; ++step) {
      const auto old = ring;
      for (std::size_t k = 0; k < old.size(); ++k)
        ring[k] = old[k] * 3U + old[(k + 1) % old.size()];
    }
    return ring[0];
  };
  for (const std::size_t count : {4, 12}) {
    std::vector<unsigned> numbers;
    std::vector<Array> arrays;
    arrays.reserve(count);
    for (unsigned k = 0; k < count; ++k) arrays.push_back(ig::array({numbers.emplace_back(k * k)}));
    ig::reset_stats();
    CHECK(run(arrays).item<unsigned>() == run(numbers));
    CHECK(ig::stats().kernels <= 16);
  }
}

DEVICE_TEST("a held table is stored once it is used again") {
  if (!fuses()) return;
  const Array table = ig::exp(ig::arange(100, ig::float32) * 0.01);
  for (int k = 0; k < 2; ++k) ig::eval(table * k);
  CHECK(launches_for({table}) == 0);
}

DEVICE_TEST("a wide graph splits before the parameter limit") {
  std::vector<Array> level;
  level.reserve(1024);
  for (int k = 0; k < 1024; ++k) level.push_back(ig::array({k, 1}) * 2);
  const std::vector<Array> leaves = level;
  for (std::size_t count = level.size() / 2; count > 0; count /= 2) {
    for (std::size_t k = 0; k < count; ++k) level[k] = level[2 * k] + level[2 * k + 1];
  }
  CHECK_SAME(level[0], ig::array({1023 * 1024, 2048}));
  ig::eval(leaves);
  CHECK_SAME(leaves[700], ig::array({1400, 2}));
}

DEVICE_TEST("rereading at other indices does not explode") {
  const auto chain = [] {
    Array x = sample(200, ig::int32, 1);
    for (int step = 0; step < 40; ++step) x = x(Slice{2, {}}) + x(Slice{1, -1}) * x(Slice{{}, -2});
    return x;
  };
  CHECK_AGREES(chain());
}

DEVICE_TEST("a slice of a long chain stores no more than the slice") {
  const auto corner = [] {
    const Array column = sample({64, 1}, ig::int32, 1);
    Array x = column + sample(64, ig::int32, 2);
    for (int step = 0; step < 5; ++step) x = (x * x + step) ^ column;
    return x(Slice{9, 5, -1}, 3);
  };
  CHECK_AGREES(corner());
  if (!fuses() || is_simulated()) return;
  Array wide = ig::broadcast_to(ig::array({0.5F}), {64, 64});
  for (int step = 0; step < 60; ++step) wide = ig::sin(wide);
  ig::reset_stats();
  ig::eval(wide(3));
  CHECK(ig::stats().launches > 1);
  CHECK(ig::stats().bytes_written <= ig::stats().launches * 64 * 4);
}

DEVICE_TEST("pending work does not pin memory") {
  if (is_simulated()) return;
  constexpr int size = 4 << 20;
  Array total = ig::zeros(size, ig::float32);
  for (int k = 0; k < 40; ++k) {
    const Array term = ig::full(size, k, ig::float32);
    ig::eval(term);
    total = total + term;
  }
  CHECK(total(-1).item<float>() == 780);
  CHECK(ig::stats().peak_bytes < 20 * 4 * size);
}

DEVICE_TEST("results larger than the cache are right, whatever their rows") {
  if (is_simulated()) return;
  const Array rows = ig::arange(4099, ig::int32)(Slice{}, ig::newaxis);
  const Array columns = ig::arange(4111, ig::int32);
  const Array sum = rows * 4111 + columns;
  const Array low_bytes = ig::astype(sum, ig::uint8);
  ig::eval(sum, low_bytes);
  const std::vector<int> wide = sum.to_vector<int>();
  const std::vector<std::uint8_t> narrow = low_bytes.to_vector<std::uint8_t>();
  int wrong = 0;
  for (int k = 0; k < 4099 * 4111; ++k) wrong += wide[k] != k || narrow[k] != k % 256;
  CHECK(wrong == 0);
}

DEVICE_TEST("channels that are joined along a short last axis are one launch") {
  const Array x = sample({60, 50, 3}, ig::float32, 1);
  const Array y = sample({60, 50}, ig::float32, 2);
  const Array joined = ig::concat(
      {x(ig::ellipsis, Slice{1, 3}) * 2, ig::expand_dims(y, -1), x(ig::ellipsis, Slice{0, 1})},
      {.axis = -1});
  if (fuses()) CHECK(launches_for({joined}) == 1);
  CHECK_SAME(joined(ig::ellipsis, Slice{0, 2}), x(ig::ellipsis, Slice{1, 3}) * 2);
  CHECK_SAME(joined(ig::ellipsis, 2), y);
  CHECK_SAME(joined(ig::ellipsis, 3), x(ig::ellipsis, 0));
}
