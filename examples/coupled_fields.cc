// Two chemicals diffuse on a torus and turn into each other. The application owns both fields: they
// are column-major, each has a halo one cell wide, and their columns are padded. Ingot steps them
// where they lie, and the loop allocates no buffer.
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace ig = ingot;
using std::numbers::pi;

namespace {

constexpr int rows = 90;
constexpr int columns = 60;
constexpr int pitch = 96;
constexpr double padding = -7;

struct Field {
  std::vector<double> memory = std::vector<double>(std::size_t{pitch} * (columns + 2), padding);
  ig::StridedView<double> view{memory.data(), {rows + 2, columns + 2}, {1, pitch}};
  ig::Array all = ig::borrow(view);

  /// The cells inside the halo, or their neighbours.
  ig::Array cells(int down = 0, int right = 0) const {
    return all(ig::Slice{1 + down, rows + 1 + down}, ig::Slice{1 + right, columns + 1 + right});
  }
  ig::Array laplacian() const {
    return cells(-1, 0) + cells(1, 0) + cells(0, -1) + cells(0, 1) - 4 * cells();
  }
  void wrap_halo() const {
    const ig::Slice inside{1, -1};
    ig::eval_into({{all(0, inside), all(-2, inside)}, {all(-1, inside), all(1, inside)}});
    ig::eval_into({{all(inside, 0), all(inside, -2)}, {all(inside, -1), all(inside, 1)}});
  }
};

}  // namespace

int main() try {
  constexpr int steps = 500;
  constexpr double diffusion = 0.2;
  constexpr double exchange = 0.002;

  const Field u;
  const Field v;
  const ig::Array wave = ig::sin(ig::arange(rows) * (2 * pi / rows))(ig::ellipsis, ig::newaxis) *
                         ig::cos(ig::arange(columns) * (2 * pi / columns));
  ig::eval_into({{u.cells(), wave}, {v.cells(), 0}});

  // A stencil reads its neighbours' old values, so its results wait here. Without this, `eval_into`
  // would be as right, and would take a buffer from the pool for each field.
  ig::Arena arena(2 * sizeof(double) * pitch * columns, {.device = u.all.device()});
  const ig::Array spread_u = arena.carve("u", {rows, columns}, ig::float64, ig::column_major);
  const ig::Array spread_v = arena.carve("v", {rows, columns}, ig::float64, ig::column_major);

  ig::reset_stats();
  for (int step = 0; step < steps; ++step) {
    u.wrap_halo();
    v.wrap_halo();
    ig::eval_into({{spread_u, u.laplacian()}, {spread_v, v.laplacian()}});
    ig::eval_into(
        {{u.cells(), u.cells() + diffusion * spread_u + exchange * (v.cells() - u.cells())},
         {v.cells(), v.cells() + diffusion * spread_v + exchange * (u.cells() - v.cells())}});
  }
  const std::int64_t allocations = ig::stats().allocations;

  // The sum and the difference of the fields keep the wave's form, and each fades at a known rate.
  const double fading =
      1 - diffusion * (4 - 2 * std::cos(2 * pi / rows) - 2 * std::cos(2 * pi / columns));
  const double sum = std::pow(fading, steps);
  const double difference = std::pow(fading - 2 * exchange, steps);
  const auto error = ig::max(ig::abs(u.cells() - wave * (sum + difference) / 2) +
                             ig::abs(v.cells() - wave * (sum - difference) / 2))
                         .item<double>();
  fmt::print(
      "u is {:.4f} and v is {:.4f} at a crest; the largest error is {:.1e}; {} allocations\n",
      u.view(rows / 4, 1), v.view(rows / 4, 1), error, allocations);
  return error < 1e-12 && allocations == 0 && u.memory[pitch - 1] == padding ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
