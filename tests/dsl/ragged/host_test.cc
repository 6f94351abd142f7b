#include <Eigen/SparseCore>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Aggregate;
using ig::Array;

DEVICE_TEST("groups have the derivatives that differences give") {
  const Array offsets = ig::array({1, 3, 3, 8});
  const Array places = ig::array({0, 2, 2, 0, 0, 1, 1, 1, 2});
  std::vector<std::function<Array(const Array&)>> functions = {
      [&](const Array& x) { return ig::scatter_max(x(ig::Slice{0, 4}) / 2, places, x); },
      [&](const Array& x) { return ig::scatter_prod(x(ig::Slice{0, 4}), places, x); },
      [&](const Array& x) { return ig::scan_by_key(places, x, {Aggregate::prod}); },
      [&](const Array& x) { return ig::group_by(places, x, {Aggregate::min}).values; }};
  for (const Aggregate op : {Aggregate::sum, Aggregate::prod, Aggregate::max})
    functions.emplace_back(
        [&, op](const Array& x) { return ig::tanh(ig::reduce_segments(x, offsets, {op})); });
  const Array x = ig::array({0.5, -1.2, 0.7, 0.0, 1.1, -0.4, 0.9, 1.3, 2.0});
  const Array steps = 1e-6 * ig::eye(9);
  for (int k = 0; const auto& f : functions) {
    CAPTURE(k++);
    std::vector<Array> columns;
    for (const Array& step : ig::unstack(steps))
      columns.push_back((f(x + step) - f(x - step)) / 2e-6);
    CHECK_SAME(ig::jacobian(f)(x), ig::stack(columns, {1}), 1e-8);
    CHECK_SAME(ig::jacobian(f, {.forward = true})(x), ig::stack(columns, {1}), 1e-8);
  }
}

TEST_CASE("a long segment is divided, and its sum does not drift") {
  const int n = 5'000'000;
  const Array totals = ig::reduce_segments(ig::full(n, 0.1F), ig::array({0, 3, n}));
  CHECK_SAME(totals, ig::array({0.3F, 0.1F * (n - 3)}), 2e-5);
  CHECK_SAME(ig::group_by(ig::zeros(n, ig::int32), ig::full(n, 0.1F)).values, ig::array({0.1F * n}),
             1e-6);
}

TEST_CASE("a scan starts again across its blocks") {
  const Array steps = ig::arange(40'001);
  for (const int length : {7, 1000, 2501})
    CHECK_SAME(ig::scan_by_key(ig::floor_divide(steps, length), ig::ones_like(steps)),
               steps % length + 1);
}

TEST_CASE("a matrix of Eigen's is borrowed, and its changes touch no other memory") {
  Eigen::SparseMatrix<double, Eigen::RowMajor> theirs(2, 3);
  theirs.insert(0, 1) = 2;
  theirs.insert(1, 0) = 3;
  CHECK_REFUSED(ig::sparse::borrow(theirs), ArgumentError, "makeCompressed");
  theirs.makeCompressed();
  const ig::sparse::Csr a = ig::sparse::borrow(theirs);
  const Array x = ig::array({1.0, 10.0, 100.0});
  theirs.valuePtr()[0] = 5;
  CHECK_SAME(ig::sparse::matmul(a, x), ig::array({50.0, 3.0}));
  theirs.innerIndexPtr()[0] = -1'000'000;
  theirs.outerIndexPtr()[2] = 1'000'000;
  CHECK_SAME(ig::sparse::matmul(a, x), ig::array({500.0, 3.0}));
}

TEST_CASE("a text program has a matrix as a tuple") {
  const ig::Program program(
      "a = sparse.from_coordinates([2, 3], [0, 1], [1, 1], (2, "
      "2))\nsparse.matmul(sparse.transpose(a), [1, 10])");
  CHECK_SAME(program.run({})[0], ig::array<std::int64_t>({0, 32}));
  CHECK_REFUSED(ig::Program("sparse.sum(([1], [0], [0, 1]))").run({}), TypeError, "sparse.csr");
}
