#include "tools/bench/functions.h"

#include <fmt/core.h>
#include <ingot/ingot.h>

#include <stdexcept>

#include "tools/bench/loops.ingot.h"
#include "tools/bench/timing.h"

namespace ingot::bench {

void report(const FunctionWorkload& workload, Device device, int threads) {
  constexpr int side = 1024;
  constexpr int limit = 256;
  const DeviceScope scope(device);
  const bool escapes = workload.iteration == Iteration::escape;
  const Array x = linspace(-2.F, escapes ? 0.6F : 2.F, side);
  const Array y = linspace(-1.2F, 1.2F, side);
  const std::vector<float> xs = x.to_vector<float>();
  const std::vector<float> ys = y.to_vector<float>();

  std::vector<int> native(std::size_t{side} * side);
  const Seconds openmp =
      median_time([&] { run_openmp(workload.iteration, xs, ys, limit, native.data(), threads); });
  rest_openmp();
  set_threads(threads);
  Array result;
  const Seconds ours = median_time([&] {
    const Array column = y(ellipsis, newaxis);
    result = escapes ? escape(x, column, limit) : newton(x, column, limit);
    eval(result);
    synchronize(device);
  });

  // The loop may contract, which moves a few points on these fractals' edges.
  const auto differing = count_nonzero(result != array(native, {side, side})).item<std::int64_t>();
  if (differing > side * side / 200)
    throw std::runtime_error(
        fmt::format("{}: {} points differ from the loop's", workload.name, differing));
  fmt::print("{:<15}{:>43}  |{:>9}{:>9}{:>7.2f}  |\n", workload.name, "", to_string(openmp),
             to_string(ours), openmp / ours);
}

}  // namespace ingot::bench
