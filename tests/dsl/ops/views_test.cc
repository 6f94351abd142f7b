#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

Array numbers(const std::vector<int>& values, const ig::Shape& shape) {
  return ig::array(values, shape);
}

/// Runs `check` on 0 to 11 in three rows, first pending and then evaluated.
void on_both_forms(void (*check)(const Array&)) {
  check(ig::reshape(ig::arange(12, ig::int32), {3, 4}));
  check(numbers({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {3, 4}));
}

}  // namespace

DEVICE_TEST("slices mean what they do in NumPy") {
  on_both_forms([](const Array& x) {
    CHECK_SAME(x(1), numbers({4, 5, 6, 7}, 4));
    CHECK_SAME(x(-1, -2), numbers({10}, {}));
    CHECK_SAME(x(Slice{}, Slice{1, -1}), numbers({1, 2, 5, 6, 9, 10}, {3, 2}));
    CHECK_SAME(x(Slice{{}, {}, -2}, Slice{100, 0, -2}), numbers({11, 9, 3, 1}, {2, 2}));
    CHECK_SAME(x(ig::newaxis, ig::ellipsis, 0), numbers({0, 4, 8}, {1, 3}));
    CHECK_SAME(x(Slice{2, 1}), numbers({}, {0, 4}));
    CHECK_SAME(x(0, Slice{{}, {}, INT64_MIN}), numbers({3}, 1));
  });
}

DEVICE_TEST("axes are permuted, flipped, added and removed") {
  on_both_forms([](const Array& x) {
    CHECK_SAME(ig::matrix_transpose(x)(1), numbers({1, 5, 9}, 3));
    CHECK_SAME(ig::reshape(ig::permute_dims(x, {1, 0}), {2, -1})(0),
               numbers({0, 4, 8, 1, 5, 9}, 6));
    CHECK_SAME(ig::flip(x)(0), numbers({11, 10, 9, 8}, 4));
    CHECK_SAME(ig::flip(x, {.axis = 0})(0), numbers({8, 9, 10, 11}, 4));
    CHECK(ig::expand_dims(x, {0, -1}).shape() == ig::Shape{1, 3, 4, 1});
    CHECK_SAME(ig::squeeze(ig::expand_dims(x, 1)), x);
    CHECK(ig::moveaxis(ig::reshape(x, {2, 1, 6}), 0, -1).shape() == ig::Shape{1, 6, 2});
    CHECK_SAME(ig::broadcast_to(x(0, Slice{0, 2}), {2, 2}), numbers({0, 1, 0, 1}, {2, 2}));
  });
}

DEVICE_TEST("views fuse into the kernel") {
  const auto build = [] {
    const Array x = sample({6, 35}, ig::float32, 1);
    return ig::reshape(ig::matrix_transpose(x * 2), {7, -1})(Slice{{}, {}, -1}, Slice{1, {}, 3}) +
           1;
  };
  if (fuses()) CHECK(launches_for({build()}) == 1);
  CHECK_AGREES(build());
}

DEVICE_TEST("transposes are right on either side of a tile") {
  for (const ig::DType type : {ig::uint8, ig::float32, ig::complex128}) {
    for (const ig::Shape& shape : {ig::Shape{32, 33}, ig::Shape{131, 67}}) {
      CHECK_AGREES(sample(shape, type, 1) +
                   ig::matrix_transpose(sample({shape[1], shape[0]}, type, 2)));
    }
  }
  CHECK_AGREES(ig::copy(ig::permute_dims(sample({33, 3, 35, 2}, ig::int16, 3), {2, 1, 0, 3})));
}

DEVICE_TEST("interleaved channels are read and written") {
  for (const int channels : {2, 3, 4, 5}) {
    const auto image = [&] { return sample({67, channels}, ig::uint8, 1); };
    CHECK_AGREES(image()(ig::ellipsis, 0) + image()(ig::ellipsis, -1));
    CHECK_AGREES(ig::flip(image(), {.axis = 1}) * sample(channels, ig::float32, 2));
    for (const ig::DType type : {ig::int8, ig::uint8, ig::int16}) {
      CHECK_AGREES(ig::astype(sample({67, channels}, type, 3, true), ig::int32)(ig::ellipsis, 1));
    }
  }
}

DEVICE_TEST("a result follows the memory order of its inputs") {
  if (!fuses()) return;
  const Array columns = ig::matrix_transpose(sample({5, 7}, ig::float32, 1));
  CHECK((columns * 2 + sample(5, ig::float32, 2)).strides() == ig::Strides{1, 7});
  CHECK((columns + sample({7, 5}, ig::float32, 3)).strides() == ig::Strides{5, 1});
  CHECK(ig::copy(columns).strides() == ig::Strides{5, 1});
}

DEVICE_TEST("any rank up to 32 works") {
  std::vector<int> shape(32, 1);
  for (const int axis : {0, 7, 13, 20, 31}) shape[axis] = 3;
  CHECK_AGREES(ig::flip(sample(shape, ig::int16, 1)) * sample(shape, ig::int16, 2));
  CHECK_REFUSED(ig::expand_dims(ig::zeros(shape), 0), ShapeError, "at most 32 axes");
}

DEVICE_TEST("empty arrays launch nothing") {
  const Array x = sample({0, 3}, ig::float32, 1);
  const Array y = ig::select(x > 0, x, sample(3, ig::float32, 2));
  if (fuses()) CHECK(launches_for({y}) == 0);
  CHECK(y.to_vector<float>().empty());
  CHECK(ig::reshape(y, {3, 0}).shape() == ig::Shape{3, 0});
}

DEVICE_TEST("a view reports its own bytes and its parent's allocation") {
  for (const ig::DType type : ig::jit::all_types) {
    Array x = sample({10, 8}, type, 1);
    const Array column = x(Slice{}, 3);
    CHECK(x.bytes() == 80 * ig::itemsize(type));
    CHECK(x.allocated() == x.bytes());
    x = Array();
    CHECK(column.bytes() == 10 * ig::itemsize(type));
    CHECK(column.allocated() == 80 * ig::itemsize(type));
  }
  CHECK(ig::copy(sample({10, 8}, ig::float32, 1)(0)).allocated() == 32);
}

TEST_CASE("bad indices, axes and shapes are refused") {
  const Array x = ig::zeros({3, 4});
  CHECK_REFUSED(x(1, 17), IndexError, "index 17 is out of range for axis 1, of extent 4");
  CHECK_REFUSED(x(0, 0, 0), IndexError, "too many");
  CHECK_REFUSED(x(ig::ellipsis, ig::ellipsis), IndexError, "one ellipsis");
  CHECK_REFUSED(x(Slice(0, 1, 0)), ArgumentError, "step");
  CHECK_REFUSED(x(~std::size_t{0}), ArgumentError, "too large");
  CHECK_REFUSED(ig::reshape(x, {5, -1}), ShapeError, "(5, -1)");
  CHECK_REFUSED(ig::permute_dims(x, {0, 0}), ShapeError, "repeated");
  CHECK_REFUSED(ig::squeeze(x, 0), ShapeError, "extent 1");
  CHECK_REFUSED(ig::flip(x, {.axis = 2}), ShapeError, "axis 2");
  CHECK_REFUSED(ig::broadcast_to(x, 4), ShapeError, "does not broadcast");
  CHECK_REFUSED(ig::zeros({2, -1}), ShapeError, "negative");
  CHECK_REFUSED(ig::zeros({1LL << 40, 1}) + ig::zeros(1LL << 40), ShapeError, "too large");
}

DEVICE_TEST("neighbouring fields of wide records are each read from their own place") {
  for (const ig::DType type : {ig::int32, ig::int64}) {
    for (const int step : {1, -3}) {
      const auto weighted = [&] {
        const Array records = sample({203, 11}, type, 1)(ig::Slice{{}, {}, step});
        Array total = records(ig::Slice{}, 1);
        for (int field = 2; field < 11; ++field) total = total * 3 + records(ig::Slice{}, field);
        return total;
      };
      CHECK_AGREES(weighted());
    }
  }
}

DEVICE_TEST("a transpose is right when its extents are whole vectors but its tiles are not") {
  for (const ig::DType type : {ig::bool_, ig::int8, ig::int16, ig::float32})
    CHECK_AGREES(ig::copy(ig::matrix_transpose(sample({33, 128}, type, 1))));
}
