#include "runtime/support/footprint.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

using ingot::runtime::Footprint;

namespace {

struct Matrix {
  explicit Matrix(std::mt19937& random) {
    const auto between = [&](int low, int high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    size = 1 << between(0, 2);
    first = 1000 + size * between(0, 12);
    shape = {between(0, 4), between(1, 4)};
    strides = {between(-8, 8), between(-2, 2)};
    for (int k = 0; k < shape[0] * shape[1] * size; ++k) {
      const std::int64_t element = k / size;
      bytes.insert(first +
                   (element / shape[1] * strides[0] + element % shape[1] * strides[1]) * size +
                   k % size);
    }
  }
  [[nodiscard]] Footprint footprint() const { return {{nullptr, first}, size, shape, strides}; }

  std::int64_t size;
  std::int64_t first;
  std::array<std::int64_t, 2> shape;
  std::array<std::int64_t, 2> strides;
  std::set<std::int64_t> bytes;
};

}  // namespace

TEST_CASE("footprints that are called apart, or distinct, are so byte by byte") {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int round = 0; round < 20000; ++round) {
    const Matrix a(random);
    const Matrix b(random);
    if (ingot::runtime::has_distinct_elements(a.shape, a.strides)) {
      REQUIRE(std::ssize(a.bytes) == a.shape[0] * a.shape[1] * a.size);
    }
    if (may_overlap(a.footprint(), b.footprint())) continue;
    REQUIRE(
        std::ranges::none_of(a.bytes, [&](std::int64_t byte) { return b.bytes.contains(byte); }));
    interleaved += a.footprint().reach().meets(b.footprint().reach());
  }
  CHECK(interleaved > 100);
}
