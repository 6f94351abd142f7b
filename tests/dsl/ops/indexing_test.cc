// Reading through index arrays. The literal answers are NumPy's.
#include <climits>
#include <filesystem>
#include <thread>

#include "jit/support/types.h"
#include "runtime/device/device.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::IndexMode;
using ig::Shape;
using ig::Slice;

namespace {

Array ints(const std::vector<int>& values, const Shape& shape) { return ig::array(values, shape); }

Array counting(const Shape& shape) {
  int count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<int>(extent);
  const Array x = ig::reshape(ig::arange(count, ig::int32), shape);
  ig::eval(x);
  return x;
}

/// The host throws here, and a device that queues its work only when a value is read.
void start(const std::vector<Array>& arrays) {
  try {
    ig::eval(arrays);
  } catch (const ig::IndexError&) {
    return;
  }
}

}  // namespace

DEVICE_TEST("index arrays broadcast, and negatives count from the end") {
  const Array x = counting({3, 4});
  CHECK_SAME(x(ig::array({2, -3})), ints({8, 9, 10, 11, 0, 1, 2, 3}, {2, 4}));
  CHECK_SAME(x(ig::array({0, 2}), ig::array({-1, 1})), ig::array({3, 9}));
  CHECK_SAME(x(ints({0, 2}, {2, 1}), ig::array({3, 3, 0})), ints({3, 3, 0, 11, 11, 8}, {2, 3}));
  CHECK_SAME(x(ig::array({2, 0}), Slice{{}, {}, -2}), ints({11, 9, 3, 1}, {2, 2}));
  CHECK_SAME(x(ig::argmax(x(Slice{}, 0))), ig::array({8, 9, 10, 11}));
  CHECK_SAME((x * 2)(1, ig::array({3, 0}))(ig::array({1, 1, 0})), ig::array({8, 8, 14}));
  CHECK_SAME(x(ig::zeros(0, ig::int32)), ig::zeros({0, 4}, ig::int32));
  CHECK_SAME(x(ig::array({1, 2}), Slice{0, 0}), ig::zeros({2, 0}, ig::int32));
}

DEVICE_TEST("the index arrays' axes stay in place if they are adjacent, and else come first") {
  const Array x = counting({2, 3, 4});
  const Array i = ig::array({1, 0});
  const Array j = ig::array({3, 2});
  CHECK_SAME(x(Slice{}, i, j), ints({7, 2, 19, 14}, {2, 2}));
  CHECK_SAME(x(i, Slice{}, j), ints({15, 19, 23, 2, 6, 10}, {2, 3}));
  CHECK_SAME(x(1, Slice{}, j), ints({15, 19, 23, 14, 18, 22}, {2, 3}));
  CHECK_SAME(x(Slice{}, 1, j), ints({7, 6, 19, 18}, {2, 2}));
  CHECK_SAME(x(Slice{}, i, ig::ellipsis, j), ints({7, 19, 2, 14}, {2, 2}));
  const Array five = ig::zeros(5, ig::int32);
  CHECK(x(Slice{}, five, ig::newaxis, five).shape() == Shape{5, 2, 1});
  CHECK(x(ig::newaxis, five, five, ig::newaxis).shape() == Shape{1, 5, 1, 4});
  CHECK(x(ig::ellipsis, ig::zeros({6, 7}, ig::int8)).shape() == Shape{2, 3, 6, 7});
}

DEVICE_TEST("every type is gathered, by every integer type") {
  const Array positions = ig::abs(sample(37, ig::int32, 2)) % 11;
  const std::vector<int> chosen = positions.to_vector<int>();
  const auto check = [&](ig::DType type, ig::DType index_type) {
    const Array table = sample(11, type, 1);
    const auto all = elements(table);
    const auto got = elements(table(ig::astype(positions, index_type)));
    for (std::size_t k = 0; k < chosen.size(); ++k) CHECK(got[k] == all[chosen[k]]);
  };
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(type);
    check(type, ig::jit::is_integer(type) ? type : ig::int64);
  }
}

DEVICE_TEST("take follows its axis and its mode") {
  const Array x = counting({2, 3});
  const Array far = ig::array({-7, -1, 3, 8});
  CHECK_SAME(ig::take(x, ig::array({5, -6})), ig::array({5, 0}));
  CHECK_SAME(ig::take(x, ints({2, 0}, {2, 1}), {.axis = -1}), ints({2, 0, 5, 3}, {2, 2, 1}));
  CHECK_SAME(ig::take(x, ig::asarray(1), {.axis = 0}), ig::array({3, 4, 5}));
  CHECK_SAME(ig::take(x, far, {.mode = IndexMode::clip}), ig::array({0, 0, 3, 5}));
  CHECK_SAME(ig::take(x, far, {.mode = IndexMode::wrap}), ig::array({5, 5, 3, 2}));
  const Array line = counting(300);
  const Array small = ig::array<std::int8_t>({-128, 127});
  const Array huge = ig::array<std::uint64_t>({UINT64_MAX, 1ULL << 32});
  CHECK_SAME(ig::take(line, small, {.mode = IndexMode::wrap}), ig::array({172, 127}));
  CHECK_SAME(ig::take(line, small, {.mode = IndexMode::clip}), ig::array({0, 127}));
  CHECK_SAME(ig::take(line, huge, {.mode = IndexMode::wrap}), ig::array({15, 196}));
  CHECK_SAME(ig::take(line, huge, {.mode = IndexMode::clip}), ig::array({299, 299}));
}

DEVICE_TEST("take_along_axis broadcasts the other axes") {
  const Array x = counting({2, 3});
  CHECK_SAME(ig::take_along_axis(x, ints({2, -3}, {2, 1})), ints({2, 3}, {2, 1}));
  CHECK_SAME(ig::take_along_axis(x, ints({2, 0}, {1, 2})), ints({2, 0, 5, 3}, {2, 2}));
  CHECK_SAME(ig::take_along_axis(x, ints({1, 0, 1}, {1, 3}), {.axis = 0}), ints({3, 1, 5}, {1, 3}));
  CHECK_SAME(ig::take_along_axis(x(Slice{1, 2}), ints({0, 2}, {2, 1})), ints({3, 5}, {2, 1}));
  CHECK_SAME(ig::take_along_axis(x, ig::argmax(x, {.axis = 1, .keepdims = true})),
             ints({2, 5}, {2, 1}));
}

DEVICE_TEST("a gather fuses with its index, its source and its consumer") {
  if (!fuses()) return;
  const Array table = sample({50, 3}, ig::float32, 1);
  const Array positions = sample(203, ig::int32, 2);
  const Array result = (table + 1)(positions % 50) * 2;
  ig::reset_stats();
  CHECK(launches_for({result}) == 1);
  CHECK(ig::stats().bytes_written == 203 * 3 * 4);
}

DEVICE_TEST("an index out of range is reported, however far out it is") {
  const Array table = counting(50);
  const auto read = [&](const Array& index) { return (table(index) + 1).to_vector<int>(); };
  CHECK_REFUSED(read(ig::array({3, 50})), IndexError, "50");
  CHECK_REFUSED(read(ig::array({-51, 3})), IndexError, "-51");
  CHECK_REFUSED(read(ig::array({INT_MIN, 3})), IndexError, "50");
  CHECK_REFUSED(read(ig::array<std::int64_t>({3, 1LL << 32})), IndexError, "4294967296");
  CHECK_REFUSED(read(ig::array<std::int64_t>({3, INT64_MIN})), IndexError, "50");
  CHECK_REFUSED(read(ig::array<std::uint32_t>({3, UINT32_MAX})), IndexError, "50");
  CHECK_REFUSED(read(ig::array<std::uint64_t>({3, UINT64_MAX})), IndexError, "50");
  CHECK_SAME(table(ig::array({-50, 49})), ig::array({0, 49}));
}

DEVICE_TEST("every index is checked, even those that select or a slice leaves unread") {
  const Array table = counting(50);
  const Array i = ig::array({3, 70});
  CHECK_REFUSED(ig::select(i < 50, table(i), 0).to_vector<int>(), IndexError, "70");
  CHECK_REFUSED(table(i)(0).item<int>(), IndexError, "70");
  CHECK_REFUSED(table(i)(ig::array({0})).item<int>(), IndexError, "70");
  CHECK_REFUSED(ig::sum(table(i)).item<std::int64_t>(), IndexError, "70");
  CHECK_SAME(ig::select(i < 50, ig::take(table, i, {.mode = IndexMode::clip}), 0),
             ig::array({3, 0}));
}

DEVICE_TEST("an index error sticks to its result and its dependants, and to nothing else") {
  const Array table = counting(50) + 1;
  const Array i = ig::array({3, 70});
  const Array bad = table(i);
  const Array earlier = bad + 1;
  const Array innocent = i * 2;
  start({innocent, bad});
  CHECK_REFUSED(bad.to_vector<int>(), IndexError, "70");
  CHECK_REFUSED(earlier.to_vector<int>(), IndexError, "70");
  CHECK_REFUSED((bad(0) * 2).item<int>(), IndexError, "70");
  CHECK_SAME(innocent, ig::array({6, 140}));
  CHECK_SAME(table(i % 50), ig::array({4, 21}));
}

DEVICE_TEST("an index error comes by every way of reading, each time") {
  const Array table = counting(50);
  const auto spoiled = [&] {
    Array bad = table(ig::array({3, 70}));
    start({bad});
    return bad;
  };
  const ig::Device other(ig::default_device().name() == "reference" ? "cpu" : "reference");
  const std::string path = std::filesystem::temp_directory_path() / "ingot_never_saved.npy";
  ig::Prepared twice = ig::compile([](const Array& x) { return x * 2; });
  ig::Arena arena(128);
  const std::function<void(Array&)> reads[] = {
      [](Array& x) { std::ignore = x(0).item<int>(); },
      [](Array& x) { std::ignore = ig::to_string(x); },
      [&](Array& x) { ig::save(path, x); },
      [](Array& x) { const ig::ReadAccess<int> access(x); },
      [](Array& x) { const ig::ReadWriteAccess<int> access(x); },
      [&](Array& x) { const ig::ReadAccess<int> access(x, {.device = other}); },
      [](Array& x) { std::ignore = ig::to_dlpack(x); },
      [&](Array& x) { std::ignore = x.to(other); },
      [&](Array& x) { ig::eval_into(arena.view(0, 2, ig::int32), x + 1); },
      [&](Array& x) { std::ignore = twice({x}); },
      [&](Array& x) { std::ignore = ig::compile([&](const Array& y) { return x + y; })({1}); }};
  for (int number = 0; const auto& read : reads) {
    CAPTURE(number++);
    Array bad = spoiled();
    for (int attempt = 0; attempt < 2; ++attempt) CHECK_REFUSED(read(bad), IndexError, "index 70");
  }
  CHECK(!std::filesystem::exists(path));

  Array renewed = spoiled();
  std::ranges::fill(ig::WriteAccess<int>(renewed, {.device = other}).span(), 4);
  CHECK_SAME(renewed, ig::array({4, 4}));
  renewed = spoiled();
  std::ignore = ig::WriteAccess<int>(renewed).size();
  CHECK(renewed.to_vector<int>().size() == 2);
}

DEVICE_TEST("results of one evaluation fail only for the indices that they depend on") {
  const Array table = counting(50);
  const Array fine = table(ig::array({3, 4}));
  const Array bad = table(ig::array({3, 70}));
  const Array worse = table(ig::array({80, 3}));
  start({fine, bad, worse});
  start({bad});
  const Array from_fine = fine + 1;
  const Array from_bad = bad + 1;
  const Array from_both = fine * bad;
  start({from_fine, from_bad, from_both});
  CHECK_SAME(from_fine, ig::array({4, 5}));
  CHECK_REFUSED(from_bad.to_vector<int>(), IndexError, "index 70");
  CHECK_REFUSED(from_both.to_vector<int>(), IndexError, "index 70");
  CHECK_REFUSED(worse.to_vector<int>(), IndexError, "index 80");
  CHECK_SAME(fine, ig::array({3, 4}));
}

DEVICE_TEST("one bad index in a long loop spoils the later steps, and none before") {
  // The host throws from whichever call evaluates the step.
  if (ig::runtime::Device::of(ig::default_device()).is_host()) return;
  const int steps = is_simulated() ? 40 : 3000;
  const Array turn = ig::array({1, 2, 0});
  Array x = counting(3);
  Array before;
  for (int step = 0; step < 2 * steps && step < steps + 600; ++step) {
    if (step == steps) before = x;
    x = x(step == steps ? ig::array({1, 3, 0}) : turn);
    start({x});
  }
  CHECK_REFUSED(x.to_vector<int>(), IndexError, "index 3");
  CHECK(before.to_vector<int>() == std::vector{steps % 3, (steps + 1) % 3, (steps + 2) % 3});
}

DEVICE_TEST("threads are told only of their own bad indices") {
  const ig::Device device = ig::default_device();
  // Oclgrind runs a queue in the thread that waits for it, and aborts if two do.
  if (is_simulated() && device.name().starts_with("opencl")) return;
  const Array table = counting(50);
  const int steps = is_simulated() ? 6 : 300;
  std::array<int, 4> right = {};
  std::vector<std::jthread> threads;
  threads.reserve(right.size());
  for (int k = 0; k < std::ssize(right); ++k) {
    threads.emplace_back([&, k] {
      const ig::DeviceScope scope(device);
      for (int step = 0; step < steps; ++step) {
        const int index = step % 2 == 0 ? k : 60 + k;
        try {
          right[k] += table(ig::array({0, index})).to_vector<int>() == std::vector{0, k};
        } catch (const ig::IndexError& error) {
          right[k] += std::string(error.what()).starts_with("index " + std::to_string(index));
        }
      }
    });
  }
  threads.clear();
  CHECK(right == std::array{steps, steps, steps, steps});
}

TEST_CASE("a bad index is refused by the call that makes it") {
  const Array x = ig::zeros({2, 3});
  const Array two = ig::array({0, 1});

  CHECK_REFUSED(x(ig::zeros(2)), TypeError, "integers, not float64");
  CHECK_REFUSED(x(two, ig::array({0, 1, 2})), IndexError, "(2,) and (3,)");
  CHECK_REFUSED(x(two, two, two), IndexError, "too many");
  CHECK_REFUSED(x(two, 3), IndexError, "index 3");
  CHECK_REFUSED(x(two.to(ig::Device("reference"))), DeviceError, ".to(");
  CHECK_REFUSED(x(Array()), ArgumentError, "no value");
  CHECK_REFUSED(ig::take(x, two, {.axis = 2}), ShapeError, "take");
  CHECK_REFUSED(ig::take(x, two > 0), TypeError, "not bool");
  CHECK_REFUSED(ig::take(ig::zeros(0), two, {.mode = IndexMode::wrap}), IndexError, "extent 0");
  CHECK_REFUSED(ig::take_along_axis(x, two), ShapeError, "same rank");
  CHECK_REFUSED(ig::take_along_axis(x, ig::zeros({3, 1}, ig::int32)), ShapeError, "(3, 1)");
}
