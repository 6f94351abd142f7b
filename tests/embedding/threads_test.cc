#include <latch>
#include <thread>

#include "backends/host/thread_pool.h"
#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;

TEST_CASE("16 threads share pending arrays on a cold cache, and each kernel compiles once") {
  constexpr int count = 16;
  const TemporaryFolder folder;
  ig::set_cache_dir(folder.path());
  const Array x = ig::array({1, 2, 3});
  const int common = unused_number();
  const Array shared = by_new_kernel(x, unused_number());
  ig::Prepared doubled = ig::compile([](const Array& a) { return a * 2; });
  std::ignore = doubled({x});
  ig::reset_stats();

  std::latch start(count);
  std::atomic<int> right = 0;
  const auto work = [&](ig::Prepared own) {
    start.arrive_and_wait();
    for (const Array& each : {by_new_kernel(x, common), shared, by_new_kernel(x, unused_number())})
      right += own({each})[0].to_vector<int>() == std::vector{2, 4, 6};
  };
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(work, doubled);
  threads.clear();
  CHECK(right == 3 * count);
  CHECK(ig::stats().compiles == count + 2);
  CHECK(ig::cache_info().kernels >= count + 2);
  ig::set_cache_dir({});
}

TEST_CASE("a compile does not hold up another thread's") {
  std::latch compiling(1);
  std::latch overtaken(1);
  std::atomic<bool> first = true;
  ig::set_log_callback([&](ig::LogLevel, std::string_view) {
    if (!first.exchange(false)) return;
    compiling.count_down();
    overtaken.wait();
  });
  std::jthread slow([] { ig::eval(by_new_kernel(ig::array({1, 2}), unused_number())); });
  compiling.wait();
  CHECK(by_new_kernel(ig::array({3, 4}), unused_number()).to_vector<int>() == std::vector{3, 4});
  overtaken.count_down();
  slow.join();
  ig::set_log_callback({});
}

TEST_CASE("threads call one prepared function at once, and share what it was warmed for") {
  std::atomic<int> traces = 0;
  ig::Prepared f = ig::compile(
      [&](const Array& x, const Array& k) { return ++traces, ig::cumulative_sum(x) * k; });
  f.warm({{ig::float64, 5000}, {ig::float64}});
  f.refuse_new_signatures();
  std::atomic<int> right = 0;
  const auto work = [&](double factor) {
    const std::vector<double> x(5000, 1);
    std::vector<double> y(5000);
    for (int round = 0; round < 200; ++round) {
      f.into({y}, {x, factor + round});
      right += y.back() == 5000 * (factor + round);
    }
    CHECK_REFUSED(f({std::vector<double>(3), 1.0}), ArgumentError, "refuses new signatures");
  };
  std::vector<std::jthread> threads(6);
  for (int k = 0; k < 6; ++k) threads[k] = std::jthread(work, 1000 * k);
  threads.clear();
  CHECK(right == 6 * 200);
  CHECK(traces == 1);
}

TEST_CASE("the pool runs several callers' jobs at once, and jobs inside jobs") {
  const int before = ig::threads();
  ig::set_threads(8);
  // Each task waits for all four, so this ends only if both jobs have a helper.
  std::latch all_running(4);
  std::atomic<std::int64_t> total = 0;
  const auto work = [&] {
    ig::host::for_each_in_turn(2, 2, [&](std::int64_t) {
      all_running.arrive_and_wait();
      for (int round = 0; round < 200; ++round)
        ig::host::for_each_in_turn(50, 8, [&](std::int64_t k) { total += k; });
    });
  };
  std::jthread other(work);
  work();
  other.join();
  CHECK(total == 4 * 200 * 1225);
  ig::set_threads(before);
}

TEST_CASE("readers keep their values while other threads overwrite and restore") {
  std::vector<float> memory(1 << 18, 1);
  Array versioned = ig::array(memory);
  std::atomic<int> wrong = 0;
  for (int round = 1; round <= 30; ++round) {
    const Array borrowed = ig::borrow(memory) * 2;
    const Array old = versioned;
    versioned.set(round, 0);
    std::vector<std::jthread> readers(3);
    for (std::jthread& reader : readers) {
      reader = std::jthread([&] {
        wrong += ig::max(borrowed).item<int>() != 2 * round;
        wrong += ig::sum(old).item<int>() != (1 << 18) - (round - 1);
      });
    }
    ig::eval_into(memory, ig::full({1 << 18}, round + 1, ig::float32));
    ig::eval(versioned);
  }
  CHECK(wrong == 0);
}

TEST_CASE("a cached buffer that another thread freed can be cut down, beside one's own") {
  const auto filled = [](std::int64_t count) {
    Array x = ig::arange(count);
    ig::eval(x);
    return x;
  };
  ig::trim();
  Array own = filled(1 << 20);
  Array other = filled(1 << 20);
  own = {};
  std::jthread([&] { other = {}; }).join();
  const Array smaller = filled(1 << 19);
  CHECK(ig::max(filled(1 << 20)).item<int>() == (1 << 20) - 1);
}
