// The heat equation with the plate's rows split among ranks: `mpirun -n 3 mpi_heat_equation`.
#include <fmt/core.h>
#include <ingot/mpi.h>

#include <cstdio>
#include <numbers>

namespace ig = ingot;

namespace {

ig::Array diffuse(const ig::Array& start, MPI_Comm ranks) {
  constexpr double rate = 0.2;
  const ig::Slice before{0, -2};
  const ig::Slice inside{1, -1};
  const ig::Slice after{2, {}};
  const std::int64_t rows = start.shape()[0];
  const ig::Slice mine = ig::mpi::my_part(rows, ranks);
  // The plate's own edges have no halo, and are held at 0.
  const ig::Slice without_halos{mine.start == 0 ? 0 : 1, mine.stop == rows ? rows : -1};

  ig::Array part = ig::mpi::scatter(start, 0, ranks);
  for (int step = 0; step < 200; ++step) {
    ig::Array u = ig::mpi::exchange_halos(part, 0, ranks);
    const ig::Array around =
        u(before, inside) + u(after, inside) + u(inside, before) + u(inside, after);
    u.set({inside, inside}, (1 - 4 * rate) * u(inside, inside) + rate * around);
    part = u(without_halos);
  }
  return part;
}

bool run() {
  const ig::Array arch = ig::sin(ig::linspace(0, std::numbers::pi, 65));
  const ig::Array start = arch(ig::ellipsis, ig::newaxis) * arch;
  const auto together = ig::mpi::gather(diffuse(start, MPI_COMM_WORLD), 0, MPI_COMM_WORLD);
  if (!together) return true;
  const auto gap = ig::max(ig::abs(*together - diffuse(start, MPI_COMM_SELF))).item<double>();
  const auto centre = (*together)(32, 32).item<double>();
  fmt::print("the centre is at {:.4f}; one process differs by {:.1e}\n", centre, gap);
  return gap < 1e-14 && centre < 0.9;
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
