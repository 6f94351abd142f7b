#include <ingot/distributed.h>
#include <ingot/mpi.h>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

// mpi_test.cc starts MPI.
TEST_CASE("distributed arrays travel over a communicator") {
  const Array whole = sample({301, 200}, ig::float64, 1);
  const ig::Distributed x = ig::distribute(whole, 0, ig::mpi::network(MPI_COMM_WORLD));
  CHECK_SAME((x - ig::roll(x, 7, {.axis = 0})).split_along(1).gather(),
             whole - ig::roll(whole, 7, {.axis = 0}));
  CHECK_REFUSED(ig::sum(ig::take(whole(0), ig::distribute(ig::arange(201), 0,
                                                          ig::mpi::network(MPI_COMM_WORLD)))),
                Error, "index 200");
}
