// Draws the vortices behind a cylinder. usage: lattice_boltzmann [OUT.png]
#include "examples/lattice_boltzmann.h"

#include <fmt/core.h>

#include <cstdio>

namespace ig = ingot;

int main(int argc, char** argv) try {
  const char* const path = argc > 1 ? argv[1] : "lattice_boltzmann.png";
  const ig::Array x = ig::arange(640, ig::float32);
  const ig::Array y = ig::arange(160, ig::float32)(ig::ellipsis, ig::newaxis);
  const ig::Array is_solid = ig::hypot(x - 80, y - 80) < 12;
  const ig::Array ones = ig::ones({160, 640}, ig::float32);
  // A slight wave across the stream starts the vortices sooner.
  const flow::Moments<ig::Array> start = {ones, 0.1F * ones, 0.01F * ig::sin(x * 0.0393F) * ones};
  flow::Lattice f;
  for (int k = 0; k < 9; ++k) f[k] = start.at_rest(k);
  for (int step = 0; step < 5000; ++step) f = flow::step(f, is_solid);

  const auto [density, u, v] = flow::Moments<ig::Array>::of(f);
  const ig::Array curl = ig::ndimage::sobel(v, 1) - ig::ndimage::sobel(u, 0);
  const ig::Array spin = ig::tanh(15 * curl);
  const ig::Array colour =
      ig::stack({1 + ig::minimum(spin, 0), 1 - ig::abs(spin), 1 - ig::maximum(spin, 0)}, {-1});
  ig::save_image(path, ig::astype(ig::select(is_solid(ig::ellipsis, ig::newaxis), 60, 255 * colour),
                                  ig::uint8));

  const auto mass = ig::mean(density).item<float>();
  const auto wake = ig::max(ig::abs(v(80, ig::Slice{150, 400}))).item<float>();
  fmt::print("wrote {}; the mean density is {:.4f}, and the wake swings at {:.3f}\n", path, mass,
             wake);
  return std::abs(mass - 1) < 1e-3 && wake > 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
