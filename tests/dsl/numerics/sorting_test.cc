// Sorting, and the operations whose shapes depend on data.
#include <bit>
#include <cmath>

#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/gpu.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

Array longs(std::initializer_list<std::int64_t> values) { return ig::array(values); }

/// Sorts rows in each way. Large ones are compared with the processor, as the interpreter is slow.
void check_sorts(const Array& x, std::initializer_list<std::int64_t> counts,
                 bool descending = false) {
  INFO(ig::to_string(x.dtype()), ig::to_string(x.shape()));
  const auto sorts = [&](const Array& rows) {
    std::vector all = {ig::sort(rows, {-1, descending}), ig::argsort(rows, {-1, descending})};
    for (const std::int64_t k : counts) all.push_back(ig::top_k(rows, k, {-1, descending}).indices);
    return all;
  };
  const std::vector<Array> got = sorts(x);
  const std::int64_t transfers = ig::stats().transfers;
  ig::eval(got);
  CHECK(ig::stats().transfers == transfers);
  const ig::Device oracle(x.size() > 50'000 ? "cpu" : "reference");
  for (std::size_t k = 0; const Array& want : sorts(x.to(oracle))) {
    CAPTURE(k);
    CHECK_SAME(got[k++], want);
  }
}

}  // namespace

DEVICE_TEST("sorts are stable, with NaN last and both zeros equal") {
  using C = std::complex<float>;
  const Array x = ig::array<double>({2, NAN, 0.0, -0.0, -HUGE_VAL, 2, 0.0});
  check_pairs({
      {ig::sort(x), ig::array<double>({-HUGE_VAL, 0.0, -0.0, 0.0, 2, 2, NAN})},
      {ig::argsort(x), longs({4, 2, 3, 6, 0, 5, 1})},
      {ig::argsort(x, {.descending = true}), longs({1, 0, 5, 2, 3, 6, 4})},
      {ig::top_k(x, 2).indices, longs({1, 0})},
      {ig::top_k(x, 1, {.largest = false}).values, ig::array({-HUGE_VAL})},
      {ig::sort(ig::array({C(1, 2), C(0, 5), C(1, -1)})), ig::array({C(0, 5), C(1, -1), C(1, 2)})},
      {ig::sort(ig::zeros({2, 0})), ig::zeros({2, 0})},
  });
  CHECK_REFUSED(ig::top_k(x, 8), ShapeError, "does not have 8");
  CHECK_REFUSED(ig::sort(x(0)), ShapeError, "axis -1");
}

DEVICE_TEST("every type sorts along any axis as the definition does") {
  const int length = is_simulated() ? 90 : 700;
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(ig::to_string(type));
    check_all_agree([&] {
      const Array x = sample({length, 2}, type, 1, true);
      return std::vector{ig::sort(x, {0, true}), ig::argsort(x, {0}), ig::top_k(x, 3, {0}).indices};
    });
  }
}

DEVICE_TEST("a sort keeps the bits and the order of NaNs and zeros") {
  using Bits = std::vector<std::uint32_t>;
  const auto sorted = [](const Bits& bits, bool descending) {
    std::vector<float> floats(bits.size());
    std::ranges::transform(bits, floats.begin(), [](auto b) { return std::bit_cast<float>(b); });
    Bits result;
    for (const float x : ig::sort(ig::array(floats), {0, descending}).to_vector<float>())
      result.push_back(std::bit_cast<std::uint32_t>(x));
    return result;
  };
  const Bits x = {0xffc00001, 0,          0x7fffffff, 0x80000000, 1,
                  0x7f800000, 0xffffffff, 0xff800000, 0x7fc00000};
  CHECK(sorted(x, false) == Bits{x[7], x[1], x[3], x[4], x[5], x[0], x[2], x[6], x[8]});
  CHECK(sorted(x, true) == Bits{x[0], x[2], x[6], x[8], x[5], x[4], x[1], x[3], x[7]});
}

DEVICE_TEST("a GPU sorts rows that lie anywhere, without the host") {
  if (gpu() == nullptr) return;
  const Array x = sample({4, 3, 10}, ig::float32, 1, true);
  check_sorts(x(Slice{{}, {}, -1}, 1, Slice{1, {}}), {2});
  check_sorts(x(Slice{}, Slice{0, 2}), {});
  check_sorts(ig::broadcast_to(x(0, 0), {5, 10}), {});
  check_sorts(x(ig::ellipsis, Slice{0, 1}), {});
  check_sorts(sample({70, 32}, ig::int32, 2, true), {});
}

DEVICE_TEST("a GPU with little scratch sorts in many passes") {
  if (gpu() == nullptr) return;
  // A tile then has 192 or 320 elements.
  const Retargeted small([](ig::jit::Target& target) {
    target.group_size = 64;
    target.scratch_bytes = 1600;
  });
  check_sorts(sample({2, 1000}, ig::float32, 1, true), {20, 250});
  check_sorts(sample(769, ig::int64, 2, true), {1}, true);
}

DEVICE_TEST("a GPU sorts long rows, and many short ones") {
  if (gpu() == nullptr) return;
  if (is_simulated()) return check_sorts(sample(4400, ig::float32, 1, true), {}, true);
  for (const ig::DType type : {ig::int16, ig::uint32, ig::int64, ig::float32, ig::float64}) {
    check_sorts(sample({3, 70'001}, type, 1, true), {1, 600, 9000});
    check_sorts(sample({301, 1000}, type, 2, true), {5}, true);
  }
  check_sorts(sample((1 << 22) + 3, ig::float32, 3, true), {10, 100'000}, true);
  check_sorts(sample({200'001, 9}, ig::float32, 4, true), {2});
  check_sorts(sample({100'001, 32}, ig::float32, 5, true), {2});
  for (const int length : {4352, 4353, 8704, 8705})
    check_sorts(sample({2, length}, ig::float32, 6, true), {length - 1});
}

DEVICE_TEST("a GPU sorts more than 2^31 elements") {
  if (gpu() == nullptr || is_simulated()) return;
  // Each block of 2^15 holds every number below that once, and the last element is the least.
  constexpr std::int64_t blocks = (1 << 16) + 1;
  const Array k = ig::arange((blocks << 15) + 1);
  const Array x = ig::astype(ig::select(k == blocks << 15, -1, k * 40'503 & 32'767), ig::int16);
  try {
    ig::eval(x);
    CHECK(ig::all(ig::sort(x) == ig::floor_divide(k - 1, blocks)).item<bool>());
    CHECK_SAME(ig::top_k(x, 3, {.largest = false}).indices, longs({blocks << 15, 0, 1 << 15}));
  } catch (const ig::MemoryError&) {
    std::puts("SKIPPED: the device has no room for three arrays of 4 GiB");
  }
}

DEVICE_TEST("sorts of other lengths share their kernels") {
  if (gpu() == nullptr) return;
  const auto kernels_after = [](const ig::Shape& shape) {
    ig::eval(ig::argsort(sample(shape, ig::int32, 1)));
    return ig::stats().kernels;
  };
  CHECK(kernels_after({2, 7}) == 1);
  CHECK(kernels_after({5, 12}) == 1);
  CHECK(kernels_after(150) == 1);
}

DEVICE_TEST("medians, quantiles and searches give NumPy's answers") {
  const Array x = ig::array(std::vector{7, 1, 4, 10, 2, 2, 8, 0}, {2, 4});
  const Array table = ig::array<float>({1, 2, 2, 5, NAN});
  check_pairs({
      {ig::median(x), ig::asarray(3.0)},
      {ig::median(x(Slice{}, Slice{0, 3}), {1, true}), ig::array(std::vector{4.0, 2.0}, {2, 1})},
      {ig::median(table), ig::asarray(NAN)},
      {ig::median(ig::full(2, 3e38F)), ig::asarray(3e38F)},
      {ig::median(ig::zeros(0)), ig::asarray(double{NAN})},
      {ig::quantile(x, 0.25, {1}), ig::array({3.25, 1.5})},
      {ig::quantile(x, ig::array({0.0, 0.75, 1.0}), {1}),
       ig::array(std::vector{1.0, 0.0, 7.75, 3.5, 10.0, 8.0}, {3, 2})},
      {ig::quantile(ig::array({1.0, HUGE_VAL}), 0), ig::asarray(1.0)},
      {ig::searchsorted(table, ig::array<float>({0, 2, 9, NAN})), longs({0, 1, 4, 4})},
      {ig::searchsorted(table, ig::array<float>({0, 2, 9, NAN}), {ig::Side::right}),
       longs({0, 3, 4, 5})},
      {ig::searchsorted(x(0), 5, {.sorter = ig::argsort(x(0))}), ig::asarray(2)},
      {ig::searchsorted(table(Slice{0, 0}), 5), ig::asarray(0)},
      {ig::isin(table, x), ig::array({true, true, true, false, false})},
      {ig::isin(3, x, {.invert = true}), ig::asarray(true)},
  });
  CHECK_REFUSED(ig::quantile(x, 1.5), ArgumentError, "from 0 to 1");
  CHECK_REFUSED(ig::quantile(x, table), ArgumentError, "from 0 to 1");
  CHECK_REFUSED(ig::searchsorted(x, 1), ShapeError, "not of one axis");
}

DEVICE_TEST("masks choose elements as in NumPy") {
  const Array x = ig::reshape(ig::arange(12), {2, 3, 2});
  const Array rows = ig::array({true, false, true});
  Array y = x;
  y.set({longs({0, 1}), rows}, -1);
  check_pairs({
      {x(x % 5 == 0), longs({0, 5, 10})},
      {x(x > 99), ig::zeros(0, ig::int64)},
      {x(ig::zeros({2, 0}, ig::bool_)), ig::zeros({0, 2}, ig::int64)},
      {x(ig::ellipsis, rows, 1), ig::reshape(longs({1, 5, 7, 11}), {2, 2})},
      {x(longs({1, 0}), rows), ig::reshape(longs({6, 7, 4, 5}), {2, 2})},
      {x(x(ig::ellipsis, 0) > 7), ig::reshape(longs({8, 9, 10, 11}), {2, 2})},
      {x(0, 0)(ig::asarray(true)), ig::reshape(longs({0, 1}), {1, 2})},
      {x(ig::asarray(false)), ig::zeros({0, 2, 3, 2}, ig::int64)},
      {y, ig::select(x < 2 || x > 9, -1, x)},
      {ig::stack(ig::nonzero(x % 5 == 0)), ig::reshape(longs({0, 0, 1, 0, 2, 2, 0, 1, 0}), {3, 3})},
  });
  CHECK_REFUSED(x(rows), IndexError, "mask of shape (3,)");
  CHECK_REFUSED(ig::nonzero(x(0, 0, 0)), ShapeError, "rank 0");
}

DEVICE_TEST("distinct elements are found and counted") {
  const Array x = ig::array(std::vector<float>{3, NAN, 1, 3, NAN, -0.F}, {2, 3});
  const ig::UniqueAllResult all = ig::unique_all(x);
  const Array n = ig::array({1, 3, 1, 0});
  const Array weights = ig::array({0.5F, 1.F, 2.F, 4.F});
  check_pairs({
      {all.values, ig::array<float>({-0.F, 1, 3, NAN, NAN})},
      {all.indices, longs({5, 2, 0, 1, 4})},
      {all.inverse_indices, ig::reshape(longs({2, 3, 1, 2, 4, 0}), {2, 3})},
      {all.counts, longs({1, 1, 2, 1, 1})},
      {ig::unique_counts(n).counts, longs({1, 2, 1})},
      {ig::unique_values(ig::zeros(0)), ig::zeros(0)},
      {ig::unique_all(ig::zeros(0)).counts, ig::zeros(0, ig::int64)},
      {ig::bincount(n, {.minlength = 5}), longs({1, 2, 0, 1, 0})},
      {ig::bincount(n, {weights}), ig::array({4.0, 2.5, 0.0, 1.0})},
      {ig::histogram(n, 3).counts, longs({1, 2, 1})},
      {ig::histogram(x, 2, {{{0.5, 3}}}).counts, longs({1, 2})},
      {ig::histogram(n, ig::array({0, 1, 3}), {.weights = weights}).counts, ig::array({4.F, 3.5F})},
      {ig::histogram(n, ig::array({0, 1, 3}), {.density = true}).counts, ig::array({0.25, 0.375})},
      {ig::histogram(ig::ones(2), 1).edges, ig::array({0.5, 1.5})},
  });
  const Array edges = ig::histogram(ig::array({0.1, 0.7}), 37).edges;
  CHECK_SAME(ig::histogram(edges, 37).counts, ig::concat({ig::ones(36, ig::int64), longs({2})}));
  CHECK_REFUSED(ig::bincount(n - 1), ArgumentError, "holds -1");
  CHECK_REFUSED(ig::bincount(weights), TypeError, "takes integers");
  CHECK_REFUSED(ig::histogram(x), ArgumentError, "must be finite");
  CHECK_REFUSED(ig::histogram(x, n), ArgumentError, "must not decrease");
  CHECK_REFUSED(ig::histogram(ig::array({-3e38f, 3e38f})), ArgumentError, "float32 has no room");
}
