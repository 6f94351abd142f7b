#include <latch>
#include <thread>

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
