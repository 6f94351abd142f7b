// `vmap`, against a call for each member.
#include "tests/dsl/gradient/functions.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
using Binary = std::function<Array(const Array&, const Array&)>;

namespace {

/// With the batch in the first argument, the second, and both.
void check_batches(const Binary& f, const Array& as, const Array& bs) {
  for (const int which : {1, 2, 3}) {
    CAPTURE(which);
    const auto axis = [&](int bit) { return (which & bit) != 0 ? ig::BatchAxis(0) : std::nullopt; };
    std::vector<Array> members;
    for (std::int64_t k = 0; k < as.shape()[0]; ++k)
      members.push_back(f(as(axis(1) ? k : 0), bs(axis(2) ? k : 0)));
    const auto batched = ig::vmap(f, {.in_axes = {axis(1), axis(2)}});
    CHECK_SAME(batched(axis(1) ? as : as(0), axis(2) ? bs : bs(0)), ig::stack(members), 1e-10);
  }
}

}  // namespace

DEVICE_TEST("vmap takes and gives the batch on any axis, nests, and fuses") {
  const Array a = sample({3, 4}, ig::int32, 1);
  const Array b = sample({4, 5}, ig::int32, 2);
  const auto dot = [](const Array& u, const Array& v) {
    return ig::sum(u * v, {.dtype = u.dtype()});
  };
  const auto columns = ig::vmap(dot, {.in_axes = {std::nullopt, -1}});
  const Array product = ig::vmap(columns, {.in_axes = {0, std::nullopt}, .out_axes = {1}})(a, b);
  if (fuses()) CHECK(launches_for({product}) == 1);
  check_pairs(
      {{product, ig::matrix_transpose(ig::matmul(a, b))},
       {ig::vmap([&](const Array&) { return +b; })(a), ig::stack({b, b, b})},
       {ig::vmap([](const Array& u) { return ig::max(u); })(ig::zeros({0, 2})), ig::zeros(0)}});
  CHECK_REFUSED(ig::vmap(dot)(a, b), ShapeError, "vmap");
  CHECK_REFUSED(ig::vmap(dot, {.in_axes = {0, 0, 0}})(a, a), ArgumentError, "vmap");
  CHECK_REFUSED(ig::vmap([](const Array& u) { return u(u > 0); })(a), ArgumentError, "vmap");
}

DEVICE_TEST("vmap covers products and library calls") {
  const Array as = sample({3, 6, 6}, ig::float64, 1) / 8 + 6 * ig::eye(6);
  const Array bs = sample({3, 6, 6}, ig::float64, 2);
  const Binary functions[] = {
      [](const Array& a, const Array& b) { return ig::matmul(a, b(0)); },
      [](const Array& a, const Array& b) { return ig::einsum("ij,kj->ki", {a, b}); },
      [](const Array& a, const Array& b) { return ig::linalg::solve(a, b) * ig::linalg::det(a); },
      [](const Array& a, const Array& b) { return ig::linalg::svdvals(a) + ig::sort(b); },
      [](const Array& a, const Array& b) { return ig::fft::irfft(ig::fft::rfft(a)) * b; },
      [](const Array& a, const Array& b) { return ig::convolve(a, b(Slice{0, 2}, Slice{0, 3})); },
      [](const Array& a, const Array& b) { return ig::take(a, ig::argsort(b(0)), {.axis = 1}); },
  };
  for (int k = 0; const Binary& f : functions) {
    CAPTURE(k++);
    check_batches(f, as, bs);
  }
}

DEVICE_TEST("vmap covers lifted functions, their tables and their recurrences") {
  const Array xs = ig::abs(ig::sin(sample({3, 5}, ig::float64, 1)));
  check_batches([](const Array& x, const Array& t) { return lifted::blend(x, t); }, xs,
                sample({3, 4}, ig::float64, 2));
  check_batches([](const Array& x, const Array& t) { return lifted::series(x, t); }, xs,
                sample({3, 2, 4}, ig::float64, 3));
  check_batches(
      [](const Array& x, const Array& y) {
        return ig::scan(lifted::swing, {y(0), 0, 1}, {x, 0.5}, 0)[2];
      },
      xs, xs);
}

DEVICE_TEST("each member of a batched while_loop runs to its own end") {
  for (const std::int64_t n : {2, 150}) {
    using Pair = std::pair<Array, Array>;
    // A member that went on past its end would read outside the table.
    const auto walk = [&](const Array& from, const Array& table) {
      return ig::while_loop(
                 [](const Pair& s) { return s.first < 4; },
                 [&](const Pair& s) { return Pair(s.first + 1, s.second + table(s.first)); },
                 Pair(from, ig::zeros(n)))
          .second;
    };
    check_batches(walk, ig::array({1, 9, 0, 3}), sample({4, 4, n}, ig::float64, 1));
  }
}

DEVICE_TEST("each member of a batch draws from its own key") {
  const auto draw = [](const auto& key) { return ig::random::uniform(0, 1, {3}, {.key = key}); };
  const std::vector<ig::random::Key> keys = ig::random::split(ig::random::Key(5));
  CHECK_SAME(ig::vmap(draw)(ig::random::split(ig::asarray(5))),
             ig::stack({draw(keys[0]), draw(keys[1])}));
}
