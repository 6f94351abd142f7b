// Raises the contrast of a photograph with one `select` expression, shows the kernel that it
// becomes, and times it beside the same work done one operation at a time.
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <cstdio>
#include <string>

#include "dsl/inspect/dump.h"
#include "tools/bench/timing.h"

namespace ig = ingot;

namespace {

/// A hazy sunset over hills, as (height, width, 3) bytes.
ig::Array draw_sample(int height, int width) {
  const auto colour = [](float r, float g, float b) { return ig::array({r, g, b}); };
  const auto mix = [](const ig::Array& from, const ig::Array& to, const ig::Array& amount) {
    return from + (to - from) * ig::clip(amount, 0, 1);
  };
  const ig::Array y = ig::reshape(ig::arange(height, ig::float32) / height, {height, 1, 1});
  const ig::Array x = ig::reshape(ig::arange(width, ig::float32) / height, {width, 1});

  const ig::Array from_sun = ig::hypot(x - 1.0, y - 0.42);
  ig::Array scene = mix(colour(70, 90, 150), colour(235, 160, 115), y / 0.6);
  scene = mix(scene, colour(245, 210, 150), ig::exp(-5 * from_sun));
  scene = mix(scene, colour(250, 240, 210), (0.07 - from_sun) * height);
  for (int hill = 0; hill < 4; ++hill) {
    const ig::Array ridge = 0.54 + 0.11 * hill + 0.05 * ig::sin((4 - 0.6 * hill) * x + 2.4 * hill) +
                            0.012 * ig::sin(17 * x + 5 * hill);
    const ig::Array shade = colour(160, 120, 135) - hill * colour(36, 21, 19);
    scene = mix(scene, shade + 90 * (y - ridge), (y - ridge) * height);
  }
  return ig::astype(scene, ig::uint8);
}

/// An S-shaped curve that deepens the shadows and lifts the highlights. `step` sees the result of
/// every operation.
template <class Step>
ig::Array raise_contrast(const ig::Array& photo, Step step) {
  const float white = photo.dtype() == ig::uint16 ? 65535 : 255;
  const ig::Array x = step(ig::astype(photo, ig::float32));
  const ig::Array rest = step(white - x);
  const ig::Array shadows = step(step(x * x) * (2 / white));
  const ig::Array highlights = step(white - step(step(rest * rest) * (2 / white)));
  return ig::astype(step(ig::select(step(x < rest), shadows, highlights)), photo.dtype());
}

/// Left alone, the operations fuse into one kernel.
ig::Array fused(const ig::Array& photo) {
  return raise_contrast(photo, [](ig::Array x) { return x; });
}

/// As a library without a compiler works: a pass over memory for each operation.
ig::Array unfused(const ig::Array& photo) {
  return raise_contrast(photo, [](ig::Array x) {
    ig::eval(x);
    return x;
  });
}

std::string kernel_text(const ig::Array& photo) {
  const ig::dsl::Dump dump("x86");
  ig::eval(fused(dump.input(photo.shape(), photo.dtype(), photo.strides())));
  return dump.render(ig::Stage::kernel);
}

ig::bench::Seconds report(const char* name, ig::Array (*filter)(const ig::Array&),
                          const ig::Array& photo) {
  const auto run = [&] {
    ig::eval(filter(photo));
    ig::synchronize();
  };
  ig::reset_stats();
  run();
  const ig::Stats counts = ig::stats();
  ig::bench::Samples samples;
  ig::bench::measure(samples, ig::bench::Seconds(0.5), run);
  fmt::print("{:<8}{:>10}{:>10}{:>12.1f}\n", name, ig::bench::to_string(samples.median()),
             counts.launches, counts.bytes_written / 1e6);
  return samples.median();
}

void demonstrate(const char* path) {
  const ig::Array photo = path != nullptr ? ig::load_image(path) : draw_sample(1200, 1800);
  ig::eval(photo);
  fmt::print("{}: {} of shape {}, on {}\n\n", path != nullptr ? path : "A sample drawn by Ingot",
             photo.dtype(), photo.shape(), photo.device());
  fmt::print(
      "The expression, with x the pixels as float32 and rest = white - x:\n\n"
      "  select(x < rest, x * x * (2 / white), white - rest * rest * (2 / white))\n\n"
      "The kernel that it becomes:\n\n{}\n",
      kernel_text(photo));

  fmt::print("{:<8}{:>10}{:>10}{:>12}\n", "", "median", "launches", "MB written");
  const auto together = report("fused", fused, photo);
  const auto apart = report("unfused", unfused, photo);
  fmt::print("\nFused, the work runs {:.1f} times as fast.\n", apart / together);

  ig::Array result = fused(photo);
  if (photo.ndim() == 3 && photo.shape()[2] % 2 == 0) {  // The last channel is opacity: keep it.
    const std::int64_t channels = photo.shape()[2];
    ig::replace(result, ig::arange(channels) < channels - 1, photo);
  }
  ig::save_image("ingot-demo.png", result);
  fmt::print("Wrote ingot-demo.png.\n");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) {
    std::fputs("usage: tools/dev demo [IMAGE]\n", stderr);
    return 2;
  }
  try {
    demonstrate(argc == 2 ? argv[1] : nullptr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "demo: %s\n", error.what());
    return 1;
  }
}
