// Times simulations beside the same in plain C++, on one thread, and checks that they agree.
#include <fmt/core.h>

#include <cstdio>

#include "examples/lattice_boltzmann.h"
#include "examples/shallow_water.h"
#include "tools/bench/plain_simulations.h"
#include "tools/bench/timing.h"

namespace ingot::bench {
namespace {

constexpr int steps = 50;

/// The two take turns, as the machine's speed drifts.
void report(const std::string& name, const auto& plain, const auto& ours) {
  Samples theirs;
  Samples own;
  for (int round = 0; round < 3; ++round) {
    measure(theirs, Seconds(0.2), plain);
    measure(own, Seconds(0.2), ours);
  }
  fmt::print("{:<34}{:>10}{:>10}{:>8.2f}\n", name, to_string(theirs.median()),
             to_string(own.median()), theirs.median() / own.median());
}

void check(const Array& got, const Array& wanted) {
  if (!(max(abs(got - wanted)) <= 1e-3 * max(abs(wanted))).item<bool>())
    throw std::runtime_error("the answers differ");
}

Array laid_out(const Array& x, Order order) {
  Array moved = order == row_major ? copy(x) : matrix_transpose(copy(matrix_transpose(x)));
  eval(moved);
  return moved;
}

template <std::size_t count>
void report_steps(const std::string& name, const Array& start, Order order, const auto& plain,
                  const auto& step) {
  std::array<Array, count> first;
  for (std::size_t k = 0; k < count; ++k) first[k] = laid_out(start(k), order);
  const Floats given = start.to_vector<float>();
  Floats theirs;
  std::array<Array, count> state;
  report(
      name, [&] { plain(theirs = given); },
      [&] {
        state = first;
        for (int k = 0; k < steps; ++k) state = step(state);
        eval(std::vector(state.begin(), state.end()));
      });
  check(stack({state.begin(), state.end()}), array(theirs, start.shape()));
}

void report_grids(int side, Order order) {
  const auto name = [&](std::string_view what) {
    return fmt::format("{}, {}, by {}", what, side, order == row_major ? "rows" : "columns");
  };
  const Array noise = random::uniform(0.F, 1.F, {9, side, side}, {.key = random::Key(1)});
  const Array is_solid = laid_out(noise(0) < 0.01, order);
  const auto solid = astype(is_solid, uint8).to_vector<std::uint8_t>();
  const Array shares =
      reshape(array(std::vector(flow::weights.begin(), flow::weights.end())), {9, 1, 1});
  report_steps<9>(
      name("flow"), shares * (1 + noise / 100), order,
      [&](Floats& f) { plain_flow(f, solid, side, steps); },
      [&](const flow::Lattice& f) { return flow::step(f, is_solid); });
  report_steps<3>(
      name("water"), stack({1 + noise(0) / 10, noise(1) / 10, noise(2) / 10}), order,
      [&](Floats& state) { plain_water(state, side, steps); }, water::step);

  const Array image = laid_out(noise(0), order);
  const Floats pixels = image.to_vector<float>();
  Floats room(3 * pixels.size());
  Floats theirs(pixels.size());
  Array ours;
  report(
      name("corners"), [&] { plain_corners(pixels, side, room, theirs); },
      [&] { eval(ours = ndimage::corner_harris(image)); });
  const Slice inside = {2, -2};
  check(ours(inside, inside), array(theirs, image.shape())(inside, inside));
}

/// Of Poisson's equation on a square.
void report_sparse(int side) {
  const int n = side * side;
  Compressed theirs = {{}, {}, {0}};
  for (int row = 0; row < n; ++row) {
    for (const int step : {-side, -1, 0, 1, side}) {
      if (row + step < 0 || row + step >= n ||
          (std::abs(step) == 1 && (row + step) / side != row / side))
        continue;
      theirs.values.push_back(step == 0 ? 4 : -1);
      theirs.columns.push_back(row + step);
    }
    theirs.starts.push_back(static_cast<int>(theirs.values.size()));
  }
  const sparse::Csr a =
      sparse::csr(array(theirs.values), array(theirs.columns), array(theirs.starts), {n, n});
  const Array b = sin(arange(n, float64));
  const Doubles given = b.to_vector<double>();
  Doubles wanted(n);
  Array x;
  const auto multiply = [&] { eval(x = sparse::matmul(a, b)); };
  report(
      fmt::format("product, {} rows", n), [&] { plain_product(theirs, given, wanted); }, multiply);
  report("  beside Eigen", [&] { eigen_product(theirs, given, wanted); }, multiply);
  check(x, array(wanted));
  report(
      fmt::format("conjugate gradients, {} rows", n),
      [&] { wanted = plain_gradients(theirs, given, steps); },
      [&] {
        x = zeros_like(b);
        Array residual = b;
        Array direction = b;
        Array error = vecdot(b, b);
        for (int k = 0; k < steps; ++k) {
          const Array bent = sparse::matmul(a, direction);
          const Array length = error / vecdot(direction, bent);
          x += length * direction;
          residual -= length * bent;
          const Array next = vecdot(residual, residual);
          direction = residual + next / error * direction;
          error = next;
        }
        eval(x);
      });
  check(x, array(wanted));
}

}  // namespace
}  // namespace ingot::bench

int main() try {
  ingot::set_threads(1);
  fmt::print("{:<34}{:>10}{:>10}{:>8}\n", "", "plain", "Ingot", "ratio");
  for (const int side : {300, 1000}) {
    for (const ingot::Order order : {ingot::row_major, ingot::column_major})
      ingot::bench::report_grids(side, order);
    ingot::bench::report_sparse(side);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
