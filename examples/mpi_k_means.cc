// k_means.cc with the points split among ranks: `mpirun -n 3 mpi_k_means`.
#include <ingot/distributed.h>
#include <ingot/format.h>
#include <ingot/mpi.h>

#include <cstdio>
#include <vector>

namespace ig = ingot;

namespace {

/// The squared distance from each row of `a` to each row of `b`.
auto distances(const auto& a, const ig::Array& b) {
  return ig::sum(ig::square(a(ig::Slice{}, ig::newaxis) - b), {.axis = -1});
}

ig::Array k_means(const ig::Distributed& points, int k, int rounds) {
  // Start from one point, and move each further centre to the point farthest from the rest.
  ig::Array centres = ig::tile(points(0).gather(), {k, 1});
  for (int next = 1; next < k; ++next) {
    centres.set(
        next,
        points(ig::argmax(ig::min(distances(points, centres), {.axis = 1})).item<int>()).gather());
  }
  for (int round = 0; round < rounds; ++round) {
    const ig::Distributed nearest = ig::argmin(distances(points, centres), {.axis = 1});
    const ig::Array totals = ig::scatter_add(ig::zeros_like(centres), nearest, points);
    const ig::Array counts = ig::scatter_add(ig::zeros({k, 1}, points.dtype()), nearest, 1);
    centres = ig::select(counts > 0, totals / counts, centres);
  }
  return centres;
}

}  // namespace

int main() try {
  MPI_Init(nullptr, nullptr);
  constexpr int count = 100'000;
  const ig::Array truth = ig::array(std::vector<float>{0, 0, 9, 1, -2, 8, 7, 10}, {4, 2});
  ig::random::seed(1);
  const ig::Array cloud = ig::random::integers(0, 4, count);
  const ig::Distributed points = ig::distribute(ig::random::normal(truth(cloud), 1, {count, 2}), 0,
                                                ig::mpi::network(MPI_COMM_WORLD));
  ig::eval(points.part());

  const ig::Array centres = k_means(points, 4, 10);
  const auto miss =
      ig::sqrt(ig::max(ig::min(distances(truth, centres), {.axis = 1}))).item<float>();
  fmt::print("{}\neach true centre is within {:.3f} of one of these\n", centres, miss);
  MPI_Finalize();
  return miss < 0.03F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
