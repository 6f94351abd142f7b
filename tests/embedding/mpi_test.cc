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

TEST_CASE("a function that fails on one rank throws on all") {
  // Messages this long wait for their receiver.
  const Array x = ig::arange(1 << 16, ig::int32);
  for (int culprit = 0; culprit < world.size; ++culprit) {
    const auto reduce = [&](const std::function<Array(const Array&)>& mistake) {
      return mpi::all_reduce(x, world.ranks, [&](const Array& a, const Array& b) {
        return world.rank == culprit ? mistake(a) : a + b;
      });
    };
    const auto throwing = [](const Array&) -> Array { throw std::range_error("mine"); };
    if (world.rank == culprit) {
      CHECK_THROWS_AS(std::ignore = reduce(throwing), std::range_error);
    } else {
      CHECK_REFUSED(reduce(throwing), ArgumentError,
                    ("on rank " + std::to_string(culprit)).c_str());
    }
    CHECK_THROWS_AS(std::ignore = reduce([](const Array& a) { return a(0); }), ig::ArgumentError);
  }
  CHECK_SAME(mpi::all_reduce(x, world.ranks), x * world.size);
}

TEST_CASE("so does an index that proves bad, or memory that runs out") {
  const Array x = ig::array(std::vector<int>(1 << 16, world.rank == 0 ? 1 << 20 : 0));
  const auto gather = [](const Array& part) { return mpi::gather(part, 0, world.ranks); };
  CHECK_THROWS_AS(std::ignore = gather(x(x)), ig::Error);
  if (world.size == 1) return;
  const auto indexing = [](const Array& a, const Array& b) { return b(a); };
  CHECK_THROWS_AS(std::ignore = mpi::all_reduce(x, world.ranks, indexing), ig::Error);
  if (world.rank == 0) ig::set_memory_limit(0);
  CHECK_THROWS_AS(std::ignore = gather(x), ig::Error);
  ig::set_memory_limit(std::nullopt);
}

TEST_CASE("an intercommunicator is refused") {
  if (world.size == 1) return;
  const int side = std::min(world.rank, 1);
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(world.ranks, side, 0, &group);
  MPI_Intercomm_create(group, 0, world.ranks, 1 - side, 0, &both);
  CHECK_REFUSED(mpi::all_reduce(ig::ones(1), both), ArgumentError, "intercommunicator");
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}
