#include "runtime/support/threads.h"

#include <unistd.h>
#include <xmmintrin.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

TEST_CASE("any number of threads gives the same answer") {
  const int before = ig::threads();
  const Array x = sample({301, 997}, ig::float32, 1);
  ig::set_threads(1);
  const Array want = ig::tanh(x) * x(0);
  ig::eval(want);
  for (const int count : {2, 7, 3}) {
    ig::set_threads(count);
    for (int round = 0; round < 200; ++round) ig::eval(ig::tanh(x) * x(0));
    CHECK_SAME(ig::tanh(x) * x(0), want);
  }
  ig::set_threads(before);
  CHECK_REFUSED(ig::set_threads(0), ArgumentError, "0 is not from 1");
}

TEST_CASE("threads share pending arrays, and a kernel compiles once") {
  ig::reset_stats();
  for (int round = 0; round < 20; ++round) {
    const Array shared = ig::arange(100003, ig::int32) * 7 - round;
    std::atomic<int> right = 0;
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (int k = 0; k < 6; ++k) {
      threads.emplace_back([&, k] {
        const Array own = k % 2 == 0 ? shared : shared + k;
        right += own.to_vector<int>().back() == 700014 - round + k % 2 * k;
      });
    }
    threads.clear();
    CHECK(right == 6);
  }
  CHECK(ig::stats().compiles <= 4);
}

DEVICE_TEST("the caller's floating-point mode neither matters nor changes") {
  const Array x = ig::array(std::vector<float>(200000, 0x1p-126f));
  const unsigned normal = _mm_getcsr();
  const unsigned odd = (normal & ~0x3f) | 0x8040 | _MM_ROUND_DOWN;
  _mm_setcsr(odd);
  const Array halved = x * 0.5;
  const Array tenth = ig::ones(1, ig::float32) * 0.1;
  ig::eval(halved, tenth);
  const unsigned after = _mm_getcsr();
  _mm_setcsr(normal);
  CHECK((after & ~0x3f) == odd);
  CHECK(halved.to_vector<float>() == std::vector<float>(200000, 0x1p-127f));
  CHECK(tenth.item<float>() == 0.1f);
}

TEST_CASE("the cgroup quota is the tightest on the way to the root") {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("ingot-cgroup-" + std::to_string(getpid()));
  const auto write = [&](const std::string& path, const char* text) {
    create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("v2", "0::/a/b\n");
  write("a/b/cpu.max", "max 100000\n");
  CHECK(ig::runtime::cgroup_quota(root / "v2", root) == std::nullopt);
  write("a/cpu.max", "250000 100000\n");
  write("cpu.max", "800000 100000\n");
  CHECK(ig::runtime::cgroup_quota(root / "v2", root) == 3);

  write("v1", "5:memory:/c\n4:cpu,cpuacct:/c\n");
  write("cpu,cpuacct/c/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/c/cpu.cfs_period_us", "100000\n");
  CHECK(ig::runtime::cgroup_quota(root / "v1", root) == 1);
  remove_all(root);
}
