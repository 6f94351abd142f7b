#include <ingot/mpi.h>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
namespace mpi = ig::mpi;

namespace {

struct World {
  World() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Finalize(); }

  MPI_Comm ranks = MPI_COMM_WORLD;
  int rank = 0;
  int size = 0;
} const world;

}  // namespace

TEST_CASE("scatter and gather undo each other, with uneven and empty parts") {
  const int root = world.size - 1;
  for (const int extent : {7, 2, 0}) {
    const Array whole = sample({2, extent, 3}, ig::complex64, 1);
    const Array part = mpi::scatter(world.rank == root ? whole : Array(), -2, world.ranks, root);
    CHECK_SAME(part, whole(Slice{}, mpi::my_part(extent, world.ranks)));
    const std::optional<Array> joined = mpi::gather(part, 1, world.ranks);
    CHECK(joined.has_value() == (world.rank == 0));
    if (joined) CHECK_SAME(*joined, whole);
  }
}

TEST_CASE("halos come from the neighbours, and wrap if asked") {
  const Slice mine = mpi::my_part(7, world.ranks);
  const Array part = ig::arange(7)(mine);
  const Array wide = ig::arange(*mine.start - 2, *mine.stop + 2);
  CHECK_SAME(mpi::exchange_halos(part, 0, world.ranks, {2, true}), wide % 7);
  CHECK_SAME(mpi::exchange_halos(part, 0, world.ranks, {2}),
             ig::arange(std::max(*mine.start - 2, 0L), std::min(*mine.stop + 2, 7L)));
  CHECK_REFUSED(mpi::exchange_halos(part, 0, world.ranks, {8}), ArgumentError, "does not fit");
}

TEST_CASE("all_reduce combines in the order of the ranks") {
  const Array x = ig::array({1, world.rank});
  CHECK_SAME(mpi::all_reduce(x, world.ranks),
             ig::array({world.size, world.size * (world.size - 1) / 2}));
  CHECK(mpi::all_reduce(x(1), world.ranks, [](const Array&, const Array& b) {
          return b;
        }).item<int>() == world.size - 1);
}

TEST_CASE("one rank's mistake throws on all") {
  CHECK_THROWS_AS(
      std::ignore = mpi::gather(world.rank == 0 ? Array() : ig::ones(1), 0, world.ranks),
      ig::Error);
  if (world.size > 1)
    CHECK_REFUSED(mpi::all_reduce(ig::ones(world.rank), world.ranks), ShapeError, "shapes differ");
}
