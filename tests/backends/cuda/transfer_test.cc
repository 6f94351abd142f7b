// Copies and kernels are queued, so these depend on every wait being in its place.
#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <thread>

#include "dsl/memory/export.h"
#include "tests/backends/cuda/workloads.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;

namespace {

std::vector<int> counting(std::size_t size, int first) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Large enough for a copy to overtake, and on hardware for a missing wait to show.
int large() { return is_simulated() ? 1 << 16 : 1 << 22; }

bool is_cuda() { return ig::default_device().name().starts_with("cuda"); }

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

DEVICE_TEST("uploads and downloads keep their order with the kernels that they run beside") {
  const int size = large();
  std::deque<ig::Array> results;
  ig::Array input;
  for (int step = 0; step < 6; ++step) {
    // The upload takes the buffer of an input whose reader may still be queued.
    input = ig::array(counting(size, step), {size});
    keep_busy();
    ig::eval(results.emplace_back(input + 5));
    keep_busy();
  }
  for (int step = 0; step < 6; ++step)
    CHECK((results[step].to_vector<int>() == counting(size, step + 5)));
}

DEVICE_TEST("an arena's copies keep their order with the kernels that use it") {
  const int size = large();
  ig::Arena host(std::size_t{4} * size, {.pinned_for = ig::default_device()});
  const ig::Array staged = host.carve("x", {size}, ig::int32);
  ig::Arena device = host.to(ig::default_device());
  const ig::Array x = device.at("x");
  ig::Prepared bump = ig::compile([](const ig::Array& a) { return a + 100; });
  std::vector<ig::Array> results;
  for (int step = 0; step < 4; ++step) {
    ig::eval_into(staged, ig::array(counting(size, step), {size}, staged.device()));
    device.copy_from(host);
    keep_busy();
    results.push_back(step % 2 == 0 ? x + 100 : bump({x})[0]);
    ig::eval(results.back());
    keep_busy();
  }
  for (int step = 0; step < 2; ++step) {
    step == 0 ? ig::eval_into(x, x + 100) : bump.into({x}, {x});
    keep_busy();
    host.copy_from(device);
    CHECK((staged.to_vector<int>() == counting(size, 103 + 100 * step)));
  }
  for (int step = 0; step < 4; ++step)
    CHECK((results[step].to_vector<int>() == counting(size, step + 100)));
}

DEVICE_TEST("a move between streams follows its source, and precedes that memory's next use") {
  if (!is_cuda()) return;
  const int size = large();
  for (const auto& [from, to] : {std::pair(ig::default_device(), on_default_stream()),
                                 std::pair(on_default_stream(), ig::default_device())}) {
    const ig::DeviceScope scope(from);
    const ig::Array x = ig::array(counting(size, 0), {size});
    keep_busy();
    const ig::Array moved = (x + 1).to(to);
    ig::trim(from);
    CHECK((moved.to_vector<int>() == counting(size, 1)));

    ig::Arena source(std::size_t{4} * size);
    const ig::Array lent = source.carve("x", {size}, ig::int32);
    ig::eval_into(lent, x + 2);
    const ig::Arena copy = source.to(to);
    ig::eval_into(lent, x + 3);
    CHECK((lent.to_vector<int>() == counting(size, 3)));
    CHECK((copy.at("x").to_vector<int>() == counting(size, 2)));
  }
}

DEVICE_TEST("a DLPack consumer's stream waits for the values, and their memory for the consumer") {
  if (!is_cuda()) return;
  const int size = large();
  const ig::Array x = ig::array(counting(size, 0), {size});
  keep_busy();
  DLManagedTensorVersioned* const given = ig::dsl::export_tensor(x + 1, ig::dsl::default_stream);
  // Kernels on adopted memory stay queued, as another library's do.
  const ig::Array theirs = ig::adopt(static_cast<int*>(given->dl_tensor.data), {size}, [](int*) {},
                                     ig::row_major, {.device = on_default_stream()});
  const ig::Array first = theirs + 10;
  CHECK((first.to_vector<int>() == counting(size, 11)));
  {
    const ig::DeviceScope scope(on_default_stream());
    keep_busy();
  }
  const ig::Array second = theirs + 20;
  ig::eval(second);
  given->deleter(given);
  CHECK(((x + 2).to_vector<int>() == counting(size, 2)));
  CHECK((second.to_vector<int>() == counting(size, 21)));
}

DEVICE_TEST("threads repeat a plan of several kernels, on the same arguments and on others") {
  const ig::Device device = ig::default_device();
  const int steps = is_simulated() ? 24 : 600;
  const auto loop = [&](ig::Device where, int seed) {
    const ig::DeviceScope scope(where);
    ig::Array x = square(seed);
    for (int step = 0; step < steps; ++step) {
      x = stir(x, step % 12 == 11 ? step : 1);
      ig::eval(x);
    }
    return x.to_vector<std::int64_t>();
  };
  std::array<std::vector<std::int64_t>, 4> got;
  got[0] = loop(device, 0);
  std::vector<std::jthread> threads;
  for (int k = 1; k < std::ssize(got); ++k)
    threads.emplace_back([&, k] { got[k] = loop(device, k); });
  threads.clear();
  for (int k = 0; k < std::ssize(got); ++k) CHECK(got[k] == loop(ig::Device("reference"), k));
}
