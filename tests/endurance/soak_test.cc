// A process that runs for long keeps its size, once its caches are full.
#include <malloc.h>

#include <fstream>
#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

struct Usage {
  std::int64_t heap;
  /// Each kernel's code lies in pages of its own.
  std::int64_t executable;
};

Usage usage() {
  Usage now = {static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd), 0};
  std::ifstream maps("/proc/self/maps");
  for (std::string range, modes, rest; maps >> range >> modes && std::getline(maps, rest);) {
    if (modes[2] != 'x') continue;
    now.executable +=
        static_cast<std::int64_t>(std::stoull(range.substr(range.find('-') + 1), nullptr, 16) -
                                  std::stoull(range, nullptr, 16));
  }
  return now;
}

/// A different kernel for each `number`.
Array chain(Array x, std::uint64_t number) {
  for (int bit = 0; bit < 14; ++bit) x = (number >> bit & 1) != 0 ? ~x : -x;
  return x;
}

}  // namespace

// INGOT_TEST_EVALUATIONS makes it longer.
TEST_CASE("changing shapes, scalars and kernels keep memory flat") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const std::uint64_t count = setting("INGOT_TEST_EVALUATIONS", 24'000);
  // The kernel cache is full by the half.
  const std::uint64_t between_kernels = count / 4800;
  const Array source = sample(1 << 16, ig::int32, 1);
  const std::vector<int> values = source.to_vector<int>();
  std::mt19937 random(1);
  Usage half = {};
  std::int64_t wrong = 0;
  ig::reset_stats();
  for (std::uint64_t k = 0; k < count; ++k) {
    if (k == count / 2) half = usage();
    const int length = 100 + static_cast<int>(random() % 4000);
    const int factor = static_cast<int>(random() % 1000);
    const Array x = source(ig::Slice{0, length});
    wrong += (x * factor + 1).to_vector<int>().back() != values[length - 1] * factor + 1;
    if (k % between_kernels == 0) ig::eval(chain(source(ig::Slice{0, 4}), k / between_kernels));
  }
  const Usage end = usage();
  MESSAGE(ig::stats().compiles, " compiles; heap ", half.heap, " then ", end.heap, "; code ",
          half.executable, " then ", end.executable);
  CHECK(wrong == 0);
  CHECK(ig::stats().compiles >= 4800);
  CHECK(end.heap - half.heap < 512 << 10);
  CHECK(end.executable - half.executable < 256 << 10);
}
