// Solves 10,000 differential equations, each with steps of its own size. The solver is written for
// one equation. `vmap` makes it a batch, and the whole loop becomes one kernel.
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <cstdio>

namespace ig = ingot;

namespace {

constexpr double duration = 2;
constexpr double tolerance = 1e-9;

/// A body that radiates into empty space.
ig::Array slope(const ig::Array& temperature) { return -ig::square(ig::square(temperature)); }

/// The last temperature and the count of steps, by Bogacki and Shampine's method.
std::pair<ig::Array, ig::Array> cool(const ig::Array& start) {
  using State = std::array<ig::Array, 4>;
  const auto has_time_left = [](const State& state) { return state[0] > 0; };
  const auto step = [](const State& state) -> State {
    const auto& [left, y, wanted, steps] = state;
    const ig::Array h = ig::minimum(wanted, left);
    const ig::Array k1 = slope(y);
    const ig::Array k2 = slope(y + h / 2 * k1);
    const ig::Array k3 = slope(y + 0.75 * h * k2);
    const ig::Array next = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9;
    const ig::Array error = ig::abs(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * slope(next)) / 72);
    const ig::Array is_good = error <= tolerance;
    return {ig::select(is_good, left - h, left), ig::select(is_good, next, y),
            h * ig::clip(0.9 * ig::cbrt(tolerance / error), 0.2, 5), steps + 1};
  };
  const State last = ig::while_loop(
      has_time_left, step, State{ig::asarray(duration), start, ig::asarray(1e-4), ig::asarray(0)});
  return {last[1], last[3]};
}

}  // namespace

int main() try {
  const ig::Array starts = ig::linspace(0.5, 5, 10'000);
  const auto [ends, steps] = ig::vmap(cool)(starts);
  const ig::Array exact = starts / ig::cbrt(1 + 3 * duration * ig::pow(starts, 3));
  const auto miss = ig::max(ig::abs(ends - exact)).item<double>();
  fmt::print("the largest error is {:.1e}, after {} to {} steps\n", miss, ig::min(steps),
             ig::max(steps));
  return miss < 1e-7 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
