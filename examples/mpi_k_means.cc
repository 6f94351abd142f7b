// Lloyd's algorithm with the points split among ranks: `mpirun -n 3 mpi_k_means`.
#include <ingot/format.h>
#include <ingot/mpi.h>

#include <cstdio>

namespace ig = ingot;

namespace {

ig::Array k_means(const ig::Array& all_points, ig::Array centres, MPI_Comm ranks) {
  const ig::Array points = ig::mpi::scatter(all_points, 0, ranks);
  for (int round = 0; round < 10; ++round) {
    const ig::Array distances =
        ig::sum(ig::square(points(ig::Slice{}, ig::newaxis) - centres), {.axis = -1});
    const ig::Array nearest = ig::argmin(distances, {.axis = 1});
    const ig::Array none = ig::zeros_like(centres);
    const ig::Array totals = ig::mpi::all_reduce(ig::scatter_add(none, nearest, points), ranks);
    const ig::Array counts = ig::mpi::all_reduce(ig::scatter_add(none, nearest, 1), ranks);
    centres = ig::select(counts > 0, totals / counts, centres);
  }
  return centres;
}

bool run() {
  constexpr int count = 10'001;
  const ig::Array truth = ig::array(std::vector<double>{0, 0, 9, 1, -2, 8, 7, 10}, {4, 2});
  ig::random::seed(1);
  const ig::Array points =
      ig::random::normal(truth(ig::random::integers(0, 4, count)), 1, {count, 2});
  const ig::Array together = k_means(points, truth + 2, MPI_COMM_WORLD);
  const auto gap =
      ig::max(ig::abs(together - k_means(points, truth + 2, MPI_COMM_SELF))).item<double>();
  const auto miss = ig::max(ig::abs(together - truth)).item<double>();
  fmt::print("the centres are within {:.3f} of the truth; one process differs by {:.1e}\n", miss,
             gap);
  return gap < 1e-12 && miss < 0.1;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const bool matches = run();
  MPI_Finalize();
  return matches ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
