#include "tools/pack/bandwidth.h"

#include <fmt/core.h>
#include <ingot/ingot.h>

#include <charconv>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "backends/cuda/context.h"
#include "tools/bench/timing.h"

namespace ingot::bench {
namespace {

using Action = std::function<void()>;

/// Several runs are queued before each wait, so that the host's share of the time is small.
Seconds time_of(const Action& start, const Action& wait) {
  constexpr int batch = 8;
  Samples samples;
  measure(samples, Seconds(0.1), [&] {
    for (int run = 0; run < batch; ++run) start();
    wait();
  });
  return samples.median() / batch;
}

Seconds time_of_copy(const std::string& device, std::size_t bytes) {
  if (device.starts_with("cpu")) {
    const std::vector<char> from(bytes, 1);
    std::vector<char> to(bytes);
    return time_of([&] { std::memcpy(to.data(), from.data(), bytes); }, [] {});
  }
  if (!device.starts_with("cuda:")) throw std::runtime_error("the device must be cpu or cuda");
  const cuda::Context context(cuda::properties_of(std::stoi(device.substr(std::strlen("cuda:")))));
  const cuda::Context::Scope api(context);
  cuda::Address memory = 0;
  context.check(api->allocate(&memory, 2 * bytes), "allocate memory");
  const auto copy = [&] {
    context.check(api->copy_on_device(memory + bytes, memory, bytes, context.stream()), "copy");
  };
  const Seconds time = time_of(copy, [&] { context.synchronize(); });
  context.check(api->free(memory), "free memory");
  return time;
}

void report(Device device, std::int64_t bytes) {
  const DeviceScope scope(device);
  const double copy_rate = 2.0 * bytes / time_of_copy(device.name(), bytes).count();
  const auto row = [&](std::string_view name, double rate) {
    fmt::print("{:<30}{:>9.1f}{:>8.0f}%\n", name, rate / 1e9, 100 * rate / copy_rate);
  };
  fmt::print("Bytes read and written on {}, with arrays of {} MiB\n{:<30}{:>9}{:>9}\n",
             device.name(), bytes >> 20, "", "GB/s", "of copy");
  row(device.name().starts_with("cpu") ? "memcpy, one thread" : "the driver's copy", copy_rate);

  const auto time = [&](const char* formula, DType type, std::size_t input_count) {
    const Program program(formula);
    const std::int64_t size = bytes / full({}, 0, type).bytes();
    std::vector<Program::Input> inputs;
    for (const char* name : {"a", "b", "c"}) {
      if (inputs.size() == input_count) break;
      const Array input = astype((arange(size) + inputs.size()) % 7, type);
      eval(input);
      inputs.push_back({name, input});
    }
    const Action run = [&] { eval(program.run(inputs)); };
    run();
    const Seconds seconds = time_of(run, [&] { synchronize(device); });
    row(fmt::format("{:<8} {}", to_string(type), formula),
        (input_count + 1.0) * bytes / seconds.count());
  };
  time("a * 2 + 1", float32, 1);
  time("a + b", float32, 2);
  time("select(a > 3, b, c)", float32, 3);
  time("a * b + c", float64, 3);
  time("a + b", float16, 2);
  time("a * b + c", bfloat16, 3);
  time("a + b", uint8, 2);
}

}  // namespace

int bandwidth_main(int argc, char** argv) {
  int mebibytes = 0;
  const std::string_view size = argc == 3 ? argv[2] : "512";
  const bool parsed = std::from_chars(size.begin(), size.end(), mebibytes).ptr == size.end();
  if (argc < 2 || argc > 3 || !parsed || mebibytes < 1) {
    fmt::print(stderr, "usage: ingot-bandwidth DEVICE [MEBIBYTES]\n");
    return 2;
  }
  try {
    report(Device(argv[1]), std::int64_t{mebibytes} << 20);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "ingot-bandwidth: {}\n", error.what());
    return 1;
  }
}

}  // namespace ingot::bench
