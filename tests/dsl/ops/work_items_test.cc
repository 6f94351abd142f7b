// The schedules that only a GPU has. Small arrays take them here, because the target is told that
// a few groups fill it. Sums are of small whole numbers, and so exact in any order.
#include "tests/support/devices.h"
#include "tests/support/gpu.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

void shrink(ig::jit::Target& target) {
  target.parallelism = 2;
  target.grain = 256;
}

Array whole(const ig::Shape& shape, ig::DType type, std::uint64_t seed = 1) {
  const Array x = ig::astype(ig::remainder(sample(shape, ig::int32, seed), 7), type);
  ig::eval(x);
  return x;
}

Array softmax(const Array& x) {
  const Array weights = ig::exp(x - ig::max(x, {.axis = 1, .keepdims = true}));
  return weights / ig::sum(weights, {.axis = 1, .keepdims = true});
}

}  // namespace

DEVICE_TEST("groups of a few lanes share short rows, wherever the rows start") {
  if (gpu() == nullptr) return;
  const Retargeted small(shrink);
  for (const std::int64_t width : {5, 10, 32, 33, 64, 100, 260}) {
    CAPTURE(width);
    const auto rows = [&] { return whole({67, width}, ig::float32); };
    CHECK(difference_from_reference([&] { return softmax(rows()); }, 1e-5) == "");
    CHECK_AGREES(ig::sum(rows()(Slice{}, Slice{1, {}}), {.axis = 1}));
    CHECK_AGREES(ig::argmax(rows(), {.axis = 1}));
  }
}

DEVICE_TEST("a sum does not depend on where its elements lie") {
  if (gpu() == nullptr) return;
  const Array x = sample(1003, ig::float32, 1);
  for (const int start : {1, 2, 3}) {
    const Array part = x(Slice{start, start + 1000});
    const Array moved = part * 1;
    ig::eval(moved);
    CHECK_SAME(ig::sum(part), ig::sum(moved));
  }
}

DEVICE_TEST("each lane of a scan takes several elements") {
  if (gpu() == nullptr) return;
  const Retargeted small(shrink);
  for (const ig::DType type : {ig::int32, ig::float64}) {
    for (const ig::Shape& shape : {ig::Shape{9, 8}, {3, 132}, {2, 1028}, {1, 2050}, {1, 4096}}) {
      INFO(ig::to_string(type), ig::to_string(shape));
      CHECK_AGREES(ig::cumulative_sum(whole(shape, type), {.axis = 1, .dtype = type}));
    }
  }
  CHECK_AGREES(ig::cumulative_sum(whole(1201, ig::float32)(Slice{1, {}})));
  CHECK_AGREES(ig::nonzero(whole(3000, ig::int32) > 4)[0]);
}

DEVICE_TEST("groups add into bins of their own") {
  if (gpu() == nullptr) return;
  const Retargeted small(shrink);
  for (const ig::DType type : {ig::int32, ig::int64, ig::float32, ig::float64}) {
    CAPTURE(ig::to_string(type));
    CHECK_AGREES(ig::scatter_add(whole(9, type), whole(3001, ig::int32, 2), whole(3001, type, 3)));
  }
  CHECK_AGREES(ig::scatter_add(whole({7, 3}, ig::float32), whole(1500, ig::int32, 2),
                               whole({1500, 3}, ig::float32, 3)));
  const Array beyond = ig::scatter_add(whole(6, ig::int32), whole(3001, ig::int32, 2), 1);
  CHECK_REFUSED(beyond.to_vector<int>(), IndexError, "index 6 is out of range");
}

DEVICE_TEST("a tile of any size passes through scratch") {
  if (gpu() == nullptr) return;
  for (const ig::DType type : {ig::uint8, ig::float32, ig::complex128}) {
    for (const auto [rows, columns] : {std::pair{64, 32}, {33, 95}}) {
      CHECK_AGREES(whole({rows, columns}, type) +
                   ig::matrix_transpose(whole({columns, rows}, type, 2)));
    }
  }
}

DEVICE_TEST("a lane of a stencil takes several rows") {
  if (gpu() == nullptr) return;
  const Retargeted small(shrink);
  for (const ig::DType type : {ig::uint8, ig::float32}) {
    for (const ig::Shape& shape : {ig::Shape{34, 66}, {21, 131}}) {
      INFO(ig::to_string(type), ig::to_string(shape));
      check_all_agree([&] {
        const Array x = whole(shape, type);
        const Array wide = ig::maximum(x(Slice{}, Slice{0, -2}), x(Slice{}, Slice{2, {}}));
        return std::vector{wide(Slice{0, -2}) + wide(Slice{1, -1}) + wide(Slice{2, {}}),
                           x + ig::roll(x, 1, {.axis = 0}) + ig::roll(x, -1, {.axis = 1})};
      });
    }
  }
  CHECK_AGREES(ig::convolve(whole({40, 70}, ig::float32), whole({5, 5}, ig::float32, 2)));
}
