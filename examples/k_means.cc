// Finds the centres of four clouds of points with Lloyd's algorithm. The distances from every point
// to every centre are reduced as they are computed, and never stored.
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <cstdio>
#include <vector>

namespace ig = ingot;

namespace {

/// The squared distance from each row of `a` to each row of `b`.
ig::Array distances(const ig::Array& a, const ig::Array& b) {
  return ig::sum(ig::square(a(ig::Slice{}, ig::newaxis) - b), {.axis = -1});
}

ig::Array k_means(const ig::Array& points, int k, int rounds) {
  // Start from one point, and move each further centre to the point farthest from the rest.
  ig::Array centres = ig::tile(points(0), {k, 1});
  for (int next = 1; next < k; ++next) {
    centres.set(next, points(ig::argmax(ig::min(distances(points, centres), {.axis = 1}))));
  }
  for (int round = 0; round < rounds; ++round) {
    const ig::Array nearest = ig::argmin(distances(points, centres), {.axis = 1});
    const ig::Array totals = ig::scatter_add(ig::zeros_like(centres), nearest, points);
    const ig::Array counts = ig::scatter_add(ig::zeros({k, 1}, points.dtype()), nearest, 1);
    centres = ig::select(counts > 0, totals / counts, centres);
  }
  return centres;
}

}  // namespace

int main() try {
  constexpr int count = 100'000;
  const ig::Array truth = ig::array(std::vector<float>{0, 0, 9, 1, -2, 8, 7, 10}, {4, 2});
  ig::random::seed(1);
  const ig::Array cloud = ig::random::integers(0, 4, count);
  const ig::Array points = ig::random::normal(truth(cloud), 1, {count, 2});
  ig::eval(points);

  const ig::Array centres = k_means(points, 4, 10);
  const auto miss =
      ig::sqrt(ig::max(ig::min(distances(truth, centres), {.axis = 1}))).item<float>();
  fmt::print("{}\neach true centre is within {:.3f} of one of these\n", centres, miss);
  return miss < 0.03F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
