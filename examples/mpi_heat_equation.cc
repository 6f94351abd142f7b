// heat_equation.cc with the plate's rows split among ranks: `mpirun -n 3 mpi_heat_equation`.
#include <fmt/core.h>
#include <ingot/distributed.h>
#include <ingot/mpi.h>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace ig = ingot;
using std::numbers::pi;

int main() try {
  MPI_Init(nullptr, nullptr);
  constexpr int cells = 128;
  constexpr int steps = 2000;
  constexpr double rate = 0.2;  // The time step over the squared cell width. Stable up to 0.25.

  const ig::Array arch = ig::sin(ig::linspace(0, pi, cells + 1));
  const ig::Array start = arch(ig::ellipsis, ig::newaxis) * arch;

  const ig::Slice before{0, -2};
  const ig::Slice inside{1, -1};
  const ig::Slice after{2, {}};
  ig::Distributed u = ig::distribute(start, 0, ig::mpi::network(MPI_COMM_WORLD));
  for (int step = 0; step < steps; ++step) {
    const ig::Distributed around =
        u(before, inside) + u(after, inside) + u(inside, before) + u(inside, after);
    u.set({inside, inside}, (1 - 4 * rate) * u(inside, inside) + rate * around);
  }

  // This starting shape keeps its form, and fades at a known rate.
  const double time = steps * rate / (cells * cells);
  const ig::Array exact = start * std::exp(-2 * pi * pi * time);
  const auto error = ig::max(ig::abs(u - exact)).item<double>();
  fmt::print("the centre has cooled from 1 to {:.4f}; the largest error is {:.1e}\n",
             u(cells / 2, cells / 2).item<double>(), error);
  MPI_Finalize();
  return error < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
