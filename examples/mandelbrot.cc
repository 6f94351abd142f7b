// Draws the Mandelbrot set. usage: mandelbrot [OUT.png]
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <cstdio>

#include "examples/mandelbrot.ingot.h"

namespace ig = ingot;

int main(int argc, char** argv) try {
  const char* const path = argc > 1 ? argv[1] : "mandelbrot.png";
  const ig::Array cx = ig::linspace(-2.2F, 1.F, 1280);
  const ig::Array cy = ig::linspace(-1.2F, 1.2F, 960)(ig::ellipsis, ig::newaxis);
  const ig::Array time = escape_time(cx, cy, 1000);
  ig::eval(time);

  const ig::Array each = time(ig::ellipsis, ig::newaxis);
  const ig::Array colour =
      127.5F + 127.5F * ig::cos(0.7F * ig::sqrt(each) + ig::array({2.6F, 3.2F, 3.9F}));
  ig::save_image(path, ig::astype(ig::select(each == -1, 0, colour), ig::uint8));

  const double area = 3.2 * 2.4 * ig::mean(time == -1).item<double>();
  fmt::print("wrote {}; the set's area is about {:.3f}\n", path, area);
  return area > 1.49 && area < 1.53 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
