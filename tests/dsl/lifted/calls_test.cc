#include <climits>

#include "tests/dsl/lifted/samples.ingot.h"
#include "tests/dsl/lifted/uses.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("a lifted function broadcasts, converts, and keeps its defaults") {
  const Array x = ig::array({1.0, 2.0});
  CHECK_SAME(scale(x), ig::array({-2.5F, -5.5F}));
  CHECK_SAME(scale(x(Slice{}, ig::newaxis), ig::arange(3), 0),
             ig::array(std::vector<float>{0, 1, 2, 0, 2, 4}, {2, 3}));
  CHECK(scale(ig::zeros({0, 2})).to_vector<float>().empty());
  static_assert(std::is_same_v<decltype(scale(1.0, 2)), float> &&
                std::is_same_v<decltype(compose({1, 2}, {3, 4})), Affine>);

  const auto [times, plus] = compose({x, 1}, {3, x});
  CHECK_SAME(times, ig::array({3U, 6U}));
  CHECK_SAME(plus, ig::array({4U, 5U}));
  CHECK(samples::newton_root(x * 8).first.to_vector<double>()[1] == 4);

  CHECK_REFUSED(scale(x, ig::arange(3)), ShapeError,
                "scale: shapes (2,) and (3,) do not broadcast");
  CHECK_REFUSED(scale(x, 1LL << 40), TypeError, "does not fit int32");
  CHECK_REFUSED(scale(x * std::complex(0.0, 1.0)), TypeError, "imaginary");
  CHECK_REFUSED(ig::Function(scale)({x}), ArgumentError,
                "scale(x, times, offset): takes 3 arguments, not 1");
}

DEVICE_TEST("enumerations, infinite and complex defaults, and results with no names carry over") {
  const Array values = ig::array({1.F, 2.F, 4.F});
  CHECK(capped(values, Side::below).item<std::complex<float>>() == std::complex(7.F, 14.F));
  CHECK(capped(values, Side::above, 2, 1).item<std::complex<float>>() == std::complex(6.F, 0.F));
  CHECK_SAME(samples::thrice(values)[2], ig::array({3, 6, 12}));
}

DEVICE_TEST("tgamma is exact for small whole numbers") {
  CHECK_SAME(samples::exact_cases(ig::array({0, 5, 12})).first, ig::array({1., 120., 479001600.}));
}

DEVICE_TEST("a scan can start from a vector of arrays") {
  const std::vector<Array> start = {ig::array({2}), ig::array({1})};
  const Array x = ig::reshape(ig::array({3, 5}), {1, 2});
  CHECK_SAME(ig::scan(compose, start, {x, x}, 1)[1], ig::reshape(ig::array({6U, 35U}), {1, 2}));
  CHECK_SAME(ig::reduce(compose, start, {x, x}, {.axis = 1})[0], ig::array({30U}));
}

DEVICE_TEST("where C++ is undefined, Ingot's rules hold") {
  const auto [quotient, remainder, shifted, whole, byte] =
      undefined(ig::array({7, INT_MIN, -7}), ig::array({0, -1, 2}), ig::array({NAN, 1e30F, -3.5F}),
                ig::array({1L << 32, -1L, 1L}));
  check_pairs({{quotient, ig::array({0, INT_MIN, -3})},
               {remainder, ig::array({0, 0, -1})},
               {shifted, ig::array({0, 0, -14})},
               {whole, ig::array({0, INT_MAX, -3})},
               {byte, ig::array<std::uint8_t>({0, 255, 0})}});
}

DEVICE_TEST("a call between producers and a reduction takes no more launches than the reduction") {
  for (const int side : {9, is_simulated() ? 40 : 700}) {
    const Array column = sample({side, 1}, ig::float32, 1);
    const Array row = sample(side, ig::float32, 2);
    const auto inside = [&] {
      return ig::sum(samples::escape(column * 0.1 - 0.5, ig::abs(row) * 0.1, 30) == 30);
    };
    const std::int64_t alone = launches_for({ig::sum(column < row)});
    if (fuses()) CHECK(launches_for({inside()}) == alone);
    const auto plain = [](float x, float y) {
      return samples::escape(x * 0.1F - 0.5F, std::abs(y) * 0.1F, 30) == 30;
    };
    std::int64_t count = 0;
    const std::vector<float> ys = row.to_vector<float>();
    for (const float x : column.to_vector<float>())
      count += std::ranges::count_if(ys, [&](float y) { return plain(x, y); });
    CHECK(inside().item<std::int64_t>() == count);
  }
}

DEVICE_TEST("several results share a kernel, and a changed number compiles nothing") {
  const Array x = ig::array({2.0, 9.0, 16.0});
  const auto [root, rounds] = samples::newton_root(x + 0);
  if (fuses()) CHECK(launches_for({root, rounds}) == 1);
  ig::eval(samples::escape(x, 0.1, 10));
  const std::int64_t compiles = ig::stats().compiles;
  ig::eval(samples::escape(x, 0.2, 300));
  if (plans_everything()) CHECK(ig::stats().compiles == compiles);
}

DEVICE_TEST("a call that works in place allocates nothing") {
  ig::Arena arena(256);
  const Array x = arena.carve("x", 3, ig::float32);
  const std::int64_t before = ig::stats().allocations;
  ig::eval_into(x, scale(x + 1));
  if (fuses()) CHECK(ig::stats().allocations == before);
  CHECK_SAME(x, ig::full(3, -2.5F));
}

DEVICE_TEST("a table is any array of its rank, pending or strided") {
  const Array sorted = ig::arange(100, ig::float32) * 0.5;
  const Array x = ig::array({-1.0, 0.75, 20.0, 99.0});
  CHECK_SAME(lower_bound(sorted, x), ig::array({0, 2, 40, 100}));
  CHECK_SAME(lower_bound(sorted(Slice{{}, {}, 10}), x), ig::array({0, 1, 4, 10}));
  CHECK_SAME(lower_bound(sorted(Slice{0, 0}), x), ig::zeros(4, ig::int32));
  CHECK_SAME(lower_bound(sorted(Slice{1, 2}), x), ig::array({0, 1, 1, 1}));
  const std::vector<float> host = sorted.to_vector<float>();
  CHECK(lower_bound({host.data(), host.size()}, 20.F) == 40);

  const Array grid = ig::matrix_transpose(ig::array(std::vector{1, 2, 3, 4, 5, 6}, {2, 3}));
  CHECK_SAME(cell_or_zero(grid, ig::arange(5), 1), ig::array({4, 5, 6, 0, 0}));
  using Complex = std::complex<float>;
  CHECK_SAME(polynomial(ig::array({Complex(1, 1), Complex(0, 2)}), ig::arange(2)),
             ig::array({Complex(0, 2), Complex(1, 3)}));
  CHECK_REFUSED(lower_bound(grid, x), ShapeError,
                "'sorted' is a table of rank 1, but was given shape (3, 2)");
}

DEVICE_TEST("an index out of range is an error that names the array, and ends every loop") {
  const Array grid = ig::ones({3, 2}, ig::int32);
  CHECK_REFUSED(
      elements(cell_or_zero(grid, 0, ig::array({1L, 1L << 40}))), IndexError,
      "index 1099511627776 is out of range for axis 1 of 'grid' in cell_or_zero, of extent 2");
  CHECK_REFUSED(elements(cell_or_zero(grid, ig::array({-1}), 0)), IndexError, "index -1");
  CHECK_REFUSED(elements(one_of_three(1, ig::arange(4))), IndexError,
                "index 3 is out of range for 'options' in one_of_three, of extent 3");
  const Array text = ig::array({1, 1, 0, 1, 1});
  CHECK_SAME(length_from(text, ig::arange(3)), ig::array({2, 1, 0}));
  CHECK_REFUSED(elements(length_from(text, ig::arange(4))), IndexError, "index 5");
  CHECK_REFUSED(elements(length_from(text(Slice{0, 0}), ig::arange(4))), IndexError, "of extent 0");

  Array x = ig::array({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK_REFUSED(x.set(Slice{0, 4}, one_of_three(5, x(Slice{0, 4}))), IndexError, "index 3");
  CHECK_SAME(x, ig::arange(0, 10, 1, ig::int32));
}

DEVICE_TEST("a table that is also the destination is read first") {
  ig::Arena arena(256);
  const Array grid = arena.carve("grid", {40, 1}, ig::int32);
  ig::eval_into(grid(Slice{}, 0), ig::arange(40));
  ig::eval_into(grid(Slice{}, 0), cell_or_zero(grid, 39 - ig::arange(40), 0));
  CHECK_SAME(grid(Slice{}, 0), ig::arange(39, -1, -1, ig::int32));
}
