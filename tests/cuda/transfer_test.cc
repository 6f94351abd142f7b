// Copies and kernels are queued, so these depend on every wait being in its place.
#include <algorithm>
#include <array>
#include <numeric>
#include <thread>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;

namespace {

std::vector<int> counting(std::size_t size, int first) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace

DEVICE_TEST("copies of several staging pages arrive whole") {
  constexpr int page = 1 << 20;
  const std::array sizes = {1, page - 1, page, page + 1, 3 * page + 77, 5};
  std::vector<ig::Array> arrays;
  arrays.reserve(sizes.size());
  for (const int size : sizes) arrays.push_back(ig::array(counting(size, size), {size}));
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    CHECK((arrays[k].to_vector<int>() == counting(sizes[k], sizes[k])));
  }
  CHECK((arrays[4](ig::Slice{9, -1}).to_vector<int>() == counting(sizes[4] - 10, sizes[4] + 9)));
}

DEVICE_TEST("an upload is done with the caller's memory on return") {
  std::vector<int> host(50000);
  std::vector<ig::Array> arrays;
  for (int k = 0; k < 100; ++k) {
    std::ranges::fill(host, k);
    arrays.push_back(ig::array(host.data(), {host.size()}, ig::int32));
  }
  for (int k = 0; k < 100; ++k) CHECK((arrays[k].to_vector<int>() == std::vector(host.size(), k)));
}

DEVICE_TEST("buffers are reused while the kernels that read them are still queued") {
  ig::Array x = ig::array(counting(100, 0), {100});
  for (int step = 0; step < 1500; ++step) {
    x = x + 1;
    ig::eval(x);
  }
  CHECK(x.to_vector<int>() == counting(100, 1500));
}

DEVICE_TEST("threads share a device") {
  const ig::Device device = ig::default_device();
  std::array<int, 4> right = {};
  std::vector<std::jthread> threads;
  threads.reserve(right.size());
  for (int k = 0; k < std::ssize(right); ++k) {
    threads.emplace_back([&, k] {
      const ig::DeviceScope scope(device);
      for (int step = 0; step < 25; ++step) {
        const ig::Array x = ig::array(counting(3000, k), {3000});
        right[k] += (x + step).to_vector<int>() == counting(3000, k + step);
      }
    });
  }
  threads.clear();
  CHECK(right == std::array{25, 25, 25, 25});
}
