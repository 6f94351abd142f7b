// Joins, shifts, borders, repetitions and grids: their answers, and what they cost.
#include "dsl/inspect/dump.h"
#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::PadMode;
using ig::Slice;

namespace {

Array ints(const std::vector<int>& values, const ig::Shape& shape) {
  return ig::array(values, shape);
}
Array matrix() { return ints({1, 2, 3, 4, 5, 6}, {2, 3}); }

Array neighbours(const Array& u) {
  return ig::roll(u, 1, {.axis = 0}) + ig::roll(u, -1, {.axis = 0}) + ig::roll(u, 1, {.axis = 1}) +
         ig::roll(u, -1, {.axis = 1});
}

}  // namespace

DEVICE_TEST("joins give NumPy's answers") {
  const Array x = matrix();
  const std::vector<Array> columns = ig::unstack(x, {.axis = 1});
  check_pairs({
      {ig::concat({x, x(Slice{0, 0}), -x(Slice{1, 2})}),
       ints({1, 2, 3, 4, 5, 6, -4, -5, -6}, {3, 3})},
      {ig::concat({x, x(Slice{}, Slice{0, 1})}, {.axis = -1}),
       ints({1, 2, 3, 1, 4, 5, 6, 4}, {2, 4})},
      {ig::concat({x, x(0, 0)}, {.axis = std::nullopt}), ig::array({1, 2, 3, 4, 5, 6, 1})},
      {ig::concat({x(0), ig::array({0.5F})}), ig::array({1.0, 2.0, 3.0, 0.5})},
      {ig::stack({x(1), x(0)}, {.axis = 1}), ints({4, 1, 5, 2, 6, 3}, {3, 2})},
      {ig::stack(columns), ig::matrix_transpose(x)},
  });
}

DEVICE_TEST("hundreds of arrays join") {
  std::vector<Array> parts;
  parts.reserve(300);
  for (int k = 0; k < 300; ++k) parts.push_back(ig::array({2 * k, 2 * k + 1}));
  CHECK_SAME(ig::concat(parts), ig::arange(600, ig::int32));
}

DEVICE_TEST("roll gives NumPy's answers") {
  const Array x = matrix();
  check_pairs({
      {ig::roll(x, 1), ints({6, 1, 2, 3, 4, 5}, {2, 3})},
      {ig::roll(x, -7, {.axis = 1}), ints({2, 3, 1, 5, 6, 4}, {2, 3})},
      {ig::roll(x, {1, 1}, {.axis = {0, 1}}), ints({6, 4, 5, 3, 1, 2}, {2, 3})},
      {ig::roll(x, 1, {.axis = {1, 1}}), ints({2, 3, 1, 5, 6, 4}, {2, 3})},
      {ig::roll(x, INT64_MIN, {.axis = 0}), x},
      {ig::roll(ig::zeros({0, 2}), 1), ig::zeros({0, 2})},
  });
}

DEVICE_TEST("pad gives NumPy's answers at any width") {
  const Array x = matrix();
  const Array v = x(0);
  check_pairs({
      {ig::pad(v, 1), ig::array({0, 1, 2, 3, 0})},
      {ig::pad(v, {2, 0}, {.constant_values = 7}), ig::array({7, 7, 1, 2, 3})},
      {ig::pad(v, {2, 1}, {.mode = PadMode::edge}), ig::array({1, 1, 1, 2, 3, 3})},
      {ig::pad(v, 2, {.mode = PadMode::reflect}), ig::array({3, 2, 1, 2, 3, 2, 1})},
      {ig::pad(v, {5, 3}, {.mode = PadMode::reflect}),
       ig::array({2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2})},
      {ig::pad(v(Slice{0, 1}), 1, {.mode = PadMode::reflect}), ig::array({1, 1, 1})},
      {ig::pad(v, {1, 4}, {.mode = PadMode::wrap}), ig::array({3, 1, 2, 3, 1, 2, 3, 1})},
      {ig::pad(x, {{1, 0}, {0, 1}}, {.mode = PadMode::wrap}),
       ints({4, 5, 6, 4, 1, 2, 3, 1, 4, 5, 6, 4}, {3, 4})},
      {ig::pad(ig::zeros(0), 1, {.constant_values = 1}), ig::ones(2)},
  });
}

DEVICE_TEST("tile, repeat and windows give NumPy's answers") {
  const Array x = matrix();
  check_pairs({
      {ig::tile(x, 2), ints({1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}, {2, 6})},
      {ig::tile(x(0), {2, 1}), ints({1, 2, 3, 1, 2, 3}, {2, 3})},
      {ig::tile(x, {0, 1}), ig::zeros({0, 3}, ig::int32)},
      {ig::repeat(x, 2), ig::array({1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6})},
      {ig::repeat(x, 2, {.axis = 0}), ints({1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}, {4, 3})},
      {ig::repeat(x, ig::array({0, 2, 1}), {.axis = 1}), ints({2, 2, 3, 5, 5, 6}, {2, 3})},
      {ig::repeat(x(0), ig::array({1, 0, 0})), ig::array({1})},
      {ig::sliding_window_view(x, {2, 2}), ints({1, 2, 4, 5, 2, 3, 5, 6}, {1, 2, 2, 2})},
      {ig::sliding_window_view(x, 2, {.axis = 1}), ints({1, 2, 2, 3, 4, 5, 5, 6}, {2, 2, 2})},
  });
}

DEVICE_TEST("grids and triangles give NumPy's answers") {
  const Array x = matrix();
  const std::vector<Array> axes = {x(0), ig::array({7, 8})};
  check_pairs({
      {ig::meshgrid(axes)[0], ints({1, 2, 3, 1, 2, 3}, {2, 3})},
      {ig::meshgrid(axes)[1], ints({7, 7, 7, 8, 8, 8}, {2, 3})},
      {ig::meshgrid(axes, {.indexing = ig::GridIndexing::ij})[1], ints({7, 8, 7, 8, 7, 8}, {3, 2})},
      {ig::eye(2), ig::array(std::vector{1.0, 0.0, 0.0, 1.0}, {2, 2})},
      {ig::eye(2, 3, {.k = 1, .dtype = ig::int32}), ints({0, 1, 0, 0, 0, 1}, {2, 3})},
      {ig::tril(x), ints({1, 0, 0, 4, 5, 0}, {2, 3})},
      {ig::triu(x, {.k = 1}), ints({0, 2, 3, 0, 0, 6}, {2, 3})},
      {ig::tril(x > 0, {.k = INT64_MIN}), ig::zeros({2, 3}, ig::bool_)},
      {ig::triu(x, {.k = INT64_MIN}), x},
  });
}

DEVICE_TEST("every type pads and rolls") {
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(ig::to_string(type));
    CHECK_AGREES(ig::pad(ig::roll(sample({5, 37}, type, 1, true), 3, {.axis = 1}), 1,
                         {.constant_values = 1}));
  }
}

DEVICE_TEST("the seam of a flat roll may fall anywhere in a row") {
  for (const ig::Shape& shape : {ig::Shape{61, 37}, ig::Shape{20, 9, 13}}) {
    for (const int shift : {1, 36, 37, 117, 1000, -1}) {
      CAPTURE(shift);
      const auto rolled = [&] { return ig::roll(sample(shape, ig::int32, 1), shift); };
      CHECK_AGREES(rolled() + sample(shape, ig::int32, 2));
      CHECK_AGREES(ig::flip(rolled()) - ig::roll(sample(shape, ig::int32, 2), -2 * shift));
    }
  }
}

TEST_CASE("the rows on each side of a flat roll's seam choose no operand") {
  for (const int shift : {5, 70'001, -5}) {
    CAPTURE(shift);
    const ig::dsl::Dump dump("x86");
    ig::eval(ig::roll(dump.input({1000, 1000}, ig::uint8, {1000, 1}), shift));
    const std::string kernel = dump.render(ig::Stage::kernel);
    const std::size_t store = kernel.find("] = ");
    REQUIRE(store != std::string::npos);
    CHECK(kernel.find("select") > store);
  }
}

TEST_CASE("joins and stencils refuse bad arguments") {
  const Array x = matrix();
  constexpr std::int64_t huge = std::int64_t{1} << 62;
  CHECK_REFUSED(ig::concat({}), ArgumentError, "concat: there are no arrays");
  CHECK_REFUSED(ig::concat({x, x(0)}), ShapeError, "concat: shapes (2, 3) and (3,)");
  CHECK_REFUSED(ig::concat({x, x.to(ig::Device("reference"))}), DeviceError, ".to(device)");
  CHECK_REFUSED(ig::stack({x, x(0)}), ShapeError, "stack: shapes (2, 3) and (3,) differ");
  CHECK_REFUSED(ig::unstack(x, {.axis = 2}), ShapeError, "unstack: axis 2 is out of range");
  CHECK_REFUSED(ig::roll(x, {1, 2, 3}, {.axis = {0, 1}}), ShapeError, "differ in length");
  CHECK_REFUSED(ig::pad(x, -1), ArgumentError, "pad: the widths (-1, -1)");
  CHECK_REFUSED(ig::pad(x, huge), ArgumentError, "from 0 to 2^58");
  CHECK_REFUSED(ig::pad(x, {{1, 1}, {1, 1}, {1, 1}}), ShapeError, "3 pairs of widths");
  CHECK_REFUSED(ig::pad(ig::zeros(0), 1, {.mode = PadMode::edge}), ShapeError, "is empty");
  CHECK_REFUSED(ig::pad(x, 1, {.constant_values = huge}), TypeError, "does not fit int32");
  CHECK_REFUSED(ig::tile(x, -1), ArgumentError, "tile: the count -1 is negative");
  CHECK_REFUSED(ig::tile(x, huge), ShapeError, "too large");
  CHECK_REFUSED(ig::repeat(x, huge), ShapeError, "too large");
  CHECK_REFUSED(ig::repeat(x, ig::array({1, 2})), ShapeError, "counts of shape (2,)");
  CHECK_REFUSED(ig::repeat(x(0), ig::array({1, -2, 1})), ArgumentError, "-2 is negative");
  CHECK_REFUSED(ig::repeat(x, ig::ones(1)), TypeError, "must be integers");
  CHECK_REFUSED(ig::sliding_window_view(x, 2), ShapeError, "each of the axes (0, 1)");
  CHECK_REFUSED(ig::sliding_window_view(x, {3, 1}), ShapeError, "does not fit along axis 0");
  CHECK_REFUSED(ig::tril(x(0)), ShapeError, "fewer than two axes");
  CHECK_REFUSED(ig::eye(-1), ShapeError, "eye: shape (-1, -1) has a negative extent");
}

DEVICE_TEST("a stencil step is one launch, with no buffer but its result") {
  const ig::Shape shape = is_simulated() ? ig::Shape{19, 37} : ig::Shape{257, 131};
  const auto grid = [&] { return sample(shape, ig::float32, 1); };
  const std::function<Array(const Array&)> steps[] = {
      [](const Array& u) { return neighbours(u) - 4 * u; },
      [](const Array& u) {
        const Array p = ig::pad(u, 1, {.mode = PadMode::edge});
        return p(Slice{2, {}}, Slice{1, -1}) - p(Slice{1, -1}, Slice{0, -2});
      },
      [](const Array& u) {
        return ig::concat({ig::pad(u * 2, {{1, 0}, {1, 1}}), ig::pad(u, 1)}) + 1;
      },
      [](const Array& u) {
        return ig::max(ig::sliding_window_view(u * 2, {3, 5}), {.axis = {2, 3}});
      },
      [](const Array& u) { return ig::tril(ig::tile(u, 2) + ig::repeat(u, 2, {.axis = 1})); },
  };
  for (int k = 0; const auto& step : steps) {
    ++k;
    CAPTURE(k);
    CHECK_AGREES(step(grid()));
    if (!fuses()) continue;
    const Array result = step(grid());
    ig::reset_stats();
    CHECK(launches_for({result}) == 1);
    CHECK(ig::stats().bytes_written == result.bytes());
  }
}

DEVICE_TEST("a chain of stencil steps settles on a few kernels, in bounded memory") {
  const std::int64_t side = is_simulated() ? 9 : 65;
  const auto chain = [&] {
    Array u = sample({side, side}, ig::int32, 1);
    for (int step = 0; step < 100; ++step) u = neighbours(u) - u;
    return u;
  };
  const std::int64_t held = ig::stats().peak_bytes;
  ig::eval(chain());
  if (fuses()) {
    CHECK(ig::stats().kernels <= 8);
    CHECK(ig::stats().launches <= 100);
    CHECK(ig::stats().peak_bytes - held <= 6 * side * side * 4);
  }
  CHECK_AGREES(chain());
}

DEVICE_TEST("a chain of joins does not explode") {
  const auto grown = [] {
    Array x = sample(3, ig::int32, 1);
    for (int step = 0; step < 40; ++step) x = ig::pad(x, 1, {.mode = PadMode::reflect}) + step;
    return x;
  };
  CHECK_AGREES(grown());
}
