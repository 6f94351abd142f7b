// Forward mode against reverse on random programs: <J v, u> is <v, J' u>.
#include <fmt/format.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

/// Each step keeps the shape (4, 6) and bounded values, and some compute NaNs that nothing uses.
std::string random_program(unsigned seed) {
  constexpr std::string_view steps[] = {
      "sin({0}) * {1}",
      "tanh({0} + {1}[::-1])",
      "select({0} > 0.01, sqrt({0}), {1})",
      "maximum({0}, {1}[1])",
      "select({1} > 0.01, log({1}) * {0}, 0.5)",
      "roll({0}, 2, axis=1) - mean({1}, axis=0)",
      "reshape({0}.T, (4, 6))",
      "tanh({0} @ {1}.T @ {0} / 9)",
      "cumulative_sum({0}, axis=1) / 3",
      "cumulative_prod(cos({0}), axis=0)",
      "{0} / (2 + max(abs({1}), axis=1, keepdims=True))",
      "{0}[[3, 0, 0, 2]] + {1}",
      "scatter_add({0}, [1, 1], {1}[:2])",
      "concat([{0}[:, ::2], {1}[:, 3:]], axis=1)",
      "sort({0}, axis=0)",
      "convolve({0}, {1}[:2, :3], 'same') / 4",
      "fft.irfft(fft.rfft({0}) * {1}[:, :4])",
      "eval({0} * {1})",
      "pad(sqrt(abs({0}) + arange(6) / 2 - abs({0}))[:, 1:], ((0, 0), (1, 0)))"};
  std::mt19937 random(seed);
  std::string program = "v0 = x\nv1 = y\n";
  constexpr unsigned length = 8;
  for (unsigned k = 2; k < length; ++k) {
    const std::string first = fmt::format("v{}", k - 1 - random() % 2);
    const std::string second = fmt::format("v{}", random() % k);
    program +=
        fmt::format("v{} = {}\n", k,
                    fmt::format(fmt::runtime(steps[random() % std::size(steps)]), first, second));
    if (random() % 5 == 0) program += fmt::format("v{}[1:3, ::2] = {}[0, :3]\n", k, second);
  }
  return program + fmt::format("v{} + v{}", length - 1, length - 2);
}

}  // namespace

DEVICE_TEST("forward and reverse mode agree on random programs") {
  for (unsigned seed = 0; seed < (fuses() ? 40 : 400); ++seed) {
    const std::string source = random_program(seed);
    CAPTURE(source);
    const auto f = [program = ig::Program(source)](const Array& x, const Array& y) {
      return program.run({{"x", x}, {"y", y}})[0];
    };
    const std::vector<Array> v = ig::unstack(sample({5, 4, 6}, ig::float64, seed) / 8);
    const Array forward = ig::sum(ig::jvp(f, {v[0], v[1]}, {v[2], v[3]}).tangents[0] * v[4]);
    const std::vector<Array> back = ig::vjp(f, {v[0], v[1]}).pullback({v[4]});
    CHECK(ig::isfinite(forward).item<bool>());
    CHECK_SAME(ig::sum(back[0] * v[2] + back[1] * v[3]), forward, 1e-11);
  }
}
