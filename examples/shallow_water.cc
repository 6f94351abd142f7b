// Draws the waves from three drops. usage: shallow_water [OUT.png]
#include "examples/shallow_water.h"

#include <fmt/core.h>

#include <cstdio>

namespace ig = ingot;

int main(int argc, char** argv) try {
  const char* const path = argc > 1 ? argv[1] : "shallow_water.png";
  const ig::Array x = ig::arange(640, ig::float32);
  const ig::Array y = ig::arange(320, ig::float32)(ig::ellipsis, ig::newaxis);
  const auto drop = [&](int column, int row) {
    return ig::exp(-(ig::square(x - column) + ig::square(y - row)) / 60);
  };
  const ig::Array start = 1 + drop(220, 150) + drop(380, 110) + drop(420, 210);
  water::State<ig::Array> state = {start, ig::zeros_like(start), ig::zeros_like(start)};
  for (int step = 0; step < 200; ++step) state = water::step(state);

  const ig::Array light =
      ig::tanh(12 * (ig::ndimage::sobel(state[0], 0) + ig::ndimage::sobel(state[0], 1)));
  const ig::Array colour = ig::array({70.F, 140.F, 190.F}) + 90 * light(ig::ellipsis, ig::newaxis);
  ig::save_image(path, ig::astype(colour, ig::uint8));

  const auto gained = ig::mean(state[0] - start).item<float>();
  const auto at_drop = state[0](150, 220).item<float>();
  fmt::print("wrote {}; the mean depth has changed by {:.0e}\n", path, gained);
  return std::abs(gained) < 1e-5 && std::abs(at_drop - 1) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
