// The quick path, with a plan and without one, gives the bits that compiled code gives.
#include <array>
#include <random>
#include <ranges>

#include "dsl/ops/apply.h"
#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/miniature.h"
#include "tests/support/random_script.h"
#include "tests/support/values.h"

namespace {

using namespace ingot::testing;
using ig::Array;
using ig::CompileMode;
using ig::Slice;
using Arrays = std::vector<Array>;

bool has_quick_path() { return ig::default_device().name().starts_with("cpu"); }

/// The layout and the values of each array, which is evaluated by itself or with the others.
Arrays evaluated(CompileMode mode, bool together, const std::function<Arrays()>& build) {
  const CompileScope scope(mode);
  const Arrays arrays = build();
  if (together) ig::eval(arrays);
  for (const Array& x : arrays) ig::eval(x);
  return arrays;
}

std::vector<std::byte> bytes_of(const Array& x) {
  std::vector<std::byte> bytes(x.bytes());
  x.to_host(bytes.data(), bytes.size());
  return bytes;
}

/// Only the bits of a NaN may differ. A later sum's order follows from the strides, so those must
/// agree too.
void check_same_bits(const std::function<Arrays()>& build, bool together = true) {
  // A program that is made under `auto` is stitched, and stays so under `never`.
  if (setting("INGOT_TEST_STITCHED", 0) != 0) evaluated(CompileMode::automatic, together, build);
  const Arrays want = evaluated(CompileMode::wait, true, build);
  const Arrays got = evaluated(CompileMode::never, together, build);
  for (std::size_t k = 0; k < got.size(); ++k) {
    INFO("array ", k);
    if (bytes_of(got[k]) != bytes_of(want[k])) CHECK_SAME(got[k], want[k]);
    for (int axis = 0; together && got[k].size() > 0 && axis < got[k].ndim(); ++axis) {
      if (got[k].shape()[axis] > 1) CHECK(got[k].strides()[axis] == want[k].strides()[axis]);
    }
  }
}

Arrays all_ops(const Array& a, const Array& b, const Array& c) {
  const ig::Operand operands[] = {a, b, c};
  Arrays results;
  for (const ig::jit::OpInfo& op : ig::jit::public_ops()) {
    try {
      results.push_back(ig::dsl::apply(op.op, std::span(operands).first(op.arity)));
    } catch (const ig::TypeError&) {
      continue;
    }
  }
  return results;
}

/// A random slice of a larger array, which may run backward and may be turned.
Array random_view(std::mt19937& random, ig::DType type, std::int64_t most_elements, bool awkward) {
  constexpr std::array extents = {1, 2, 3, 5, 8, 9, 17, 24, 32, 33, 70, 257, 300, 1000, 8200, 9000};
  for (;;) {
    ig::Shape whole;
    std::vector<ig::Index> slices;
    std::int64_t size = 1;
    for (unsigned rank = 1 + random() % 4; rank > 0; --rank) {
      const int extent = extents[random() % extents.size()];
      const int step = std::array{1, 1, 1, 2, -1}[random() % 5];
      whole.push_back(extent * std::abs(step));
      slices.emplace_back(Slice{{}, {}, step});
      size *= extent;
    }
    if (size > most_elements) continue;
    const Array view = sample(whole, type, random(), awkward)(slices);
    return random() % 6 == 0 ? ig::permute_dims(view) : view;
  }
}

}  // namespace

DEVICE_TEST("every op has the same bits on both paths") {
  if (!has_quick_path()) return;
  for (const ig::DType type :
       {ig::float32, ig::float64, ig::float16, ig::int8, ig::uint32, ig::int64}) {
    INFO(type);
    const Array a = sample(777, type, 1, true);
    const Array b = sample(777, type, 2, true);
    const Array c = sample(777, type, 3, true);
    const auto build = [&] { return all_ops(a, b, c); };
    ig::reset_stats();
    check_same_bits(build, false);
    CHECK(ig::stats().unplanned > 30);
    const Miniature planned(0);
    ig::reset_stats();
    check_same_bits(build);
    CHECK(ig::stats().interpreted > ig::stats().unplanned);
  }
}

DEVICE_TEST("long runs of ops have the same bits at every length") {
  if (!has_quick_path()) return;
  const Miniature planned(0);
  for (const ig::DType type :
       {ig::float32, ig::float64, ig::int32, ig::uint32, ig::int64, ig::uint64}) {
    for (const int length : {3, 4, 7, 8, 13, 16, 31, 1029}) {
      INFO(length, " of ", type);
      const Array a = sample(length, type, 1, true);
      const Array b = sample(length, type, 2, true);
      const Array flags = sample(length, ig::bool_, 3);
      check_same_bits([&] {
        // There are more of these than registers, and each is needed until the end.
        Arrays live = {a + b, a - b, -a * b, ig::minimum(a, b), ig::maximum(b, 2), ig::abs(b)};
        for (std::size_t k = 0; k < 12; ++k) live.push_back(live[k] - live[k + 5]);
        if (!ig::jit::is_float(type)) live.push_back(((a >> 3) ^ (~b << 2)) | (a & b));
        Array total = a;
        for (const Array& x : std::views::reverse(live))
          total = ig::select((x < total) != flags, x + 1, total - x);
        return Arrays{total, (live[6] >= live[7] || flags) && !(live[8] == b), live[9] <= a};
      });
    }
  }
}

DEVICE_TEST("what a loop carries has the same bits at every length") {
  if (!has_quick_path()) return;
  const Miniature planned(0);
  for (const ig::DType type : {ig::float32, ig::float64, ig::int32, ig::int64, ig::uint8}) {
    for (const int length : {9, 16, 21, 47, 64, 1029, 5000}) {
      INFO(length, " of ", type);
      const Array a = sample({3, length}, type, 1, length % 2 == 1);
      const Array b = sample({3, length}, type, 2);
      // Together they need more totals than there are registers.
      const auto build = [&] {
        return Arrays{ig::sum(a * b, {.axis = 1}),
                      ig::argmax(a - b, {.axis = 1}),
                      ig::nanmax(a, {.axis = 1}),
                      ig::all(a != b, {.axis = 1}),
                      ig::min(a + b, {.axis = 1}),
                      ig::count_nonzero(a < b, {.axis = 1}),
                      ig::cumsum(a + b, {.axis = 1}),
                      ig::cumprod(b, {.axis = 1}),
                      ig::mean(ig::astype(a, ig::int64) * 3 * (a > b), {.axis = 1})};
      };
      check_same_bits(build);
      for (std::size_t k = 0; k < 9; ++k) check_same_bits([&] { return Arrays{build()[k]}; });
    }
  }
}

DEVICE_TEST("integers divide exactly on both paths, at every size of number") {
  if (!has_quick_path()) return;
  std::vector<std::int64_t> numbers;
  for (int bits = 0; bits < 64; ++bits) {
    for (const std::uint64_t near : {-2, -1, 0, 1, 5}) {
      const std::uint64_t number = (std::uint64_t{1} << bits) + near;
      numbers.insert(numbers.end(),
                     {static_cast<std::int64_t>(number), static_cast<std::int64_t>(-number)});
    }
  }
  for (const ig::DType type :
       {ig::int8, ig::uint8, ig::int16, ig::uint16, ig::int32, ig::uint32, ig::int64, ig::uint64}) {
    INFO(type);
    // The multiples of a divisor, and their neighbours, are where an estimate would slip.
    const auto build = [&](ig::Device device) {
      const Array x =
          ig::astype(itemsize(type) == 1 ? ig::arange(256) : ig::array(numbers), type).to(device);
      const Array column = ig::expand_dims(x, 1);
      return Arrays{ig::floor_divide(x, column), ig::floor_divide(column, x),
                    ig::floor_divide(x * column, column), (x * column - 1) % column};
    };
    const Arrays want = build(ig::Device("reference"));
    for (const CompileMode mode : {CompileMode::wait, CompileMode::never}) {
      const Arrays got = evaluated(mode, false, [&] { return build(ig::default_device()); });
      for (std::size_t k = 0; k < got.size(); ++k) CHECK_SAME(got[k], want[k]);
    }
  }
}

DEVICE_TEST("the thin borders of a stencil have the same bits on both paths") {
  if (!has_quick_path()) return;
  for (const ig::Shape& shape : {ig::Shape{300, 70}, {700, 21}, {40, 30, 21}}) {
    const Array x = sample(shape, ig::float64, 1, true);
    const Miniature planned(0);
    check_same_bits([&] {
      return Arrays{ig::roll(x, 1, {.axis = 0}) * 2 + ig::roll(x, -1, {.axis = -1}) - x};
    });
  }
}

DEVICE_TEST("arithmetic on numbers alone has the bits of a kernel") {
  if (!has_quick_path()) return;
  for (const ig::DType type : {ig::float32, ig::float64, ig::int16}) {
    const std::array arrays = {sample(9, type, 1, true), sample(9, type, 2, true),
                               sample(9, type, 3, true)};
    const Arrays want = all_ops(arrays[0], arrays[1], arrays[2]);
    ig::eval(want);
    const CompileScope scope(CompileMode::never);
    for (int k = 0; k < 9; ++k) {
      const auto number = [&](const Array& x) {
        return ig::asarray(ig::astype(x(k), ig::float64).item<double>(), type);
      };
      const Arrays got = all_ops(number(arrays[0]), number(arrays[1]), number(arrays[2]));
      for (std::size_t op = 0; op < got.size(); ++op) CHECK_SAME(got[op], want[op](k));
    }
  }
}

DEVICE_TEST("reductions and scans have the same bits on both paths") {
  if (!has_quick_path()) return;
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0);
  for (std::uint64_t seed = first; seed < first + setting("INGOT_TEST_PROGRAMS", 400) / 10;
       ++seed) {
    std::mt19937 random(seed);
    const ig::DType type = seed % 2 == 0 ? ig::float32 : ig::float64;
    const Array x = random_view(random, type, seed % 4 == 3 ? 200'000 : 16'384, seed % 5 == 4);
    const int axis = static_cast<int>(random() % x.ndim());
    ig::Shape axes;
    for (int k = 0; k < x.ndim(); ++k) {
      if (k == axis || random() % 2 == 0) axes.push_back(k);
    }
    INFO("seed ", seed, ": ", x.shape(), " with strides ", x.strides(), " over ", axes);
    const auto build = [&] {
      return Arrays{ig::sum(x / 3, {.axis = axes}), ig::prod(1 + x / 999, {.axis = axes}),
                    ig::var(x, {.axis = axes}),     ig::max(x + 0, {.axis = axes}),
                    ig::argmin(x, {.axis = axis}),  ig::cumulative_sum(x / 3, {.axis = axis})};
    };
    check_same_bits(build, false);
  }
}

DEVICE_TEST("a bool of any byte is stored as 1 on both paths") {
  if (!has_quick_path()) return;
  const std::array<std::uint8_t, 3> bytes = {2, 0, 255};
  const Array x = ig::array(bytes.data(), 3, ig::bool_);
  const CompileScope scope(CompileMode::never);
  for (const Array& y : {ig::concat({x, x}), x(ig::array({0, 1})), ig::copy(x)})
    CHECK(bytes_of(y)[0] == std::byte{1});
}

DEVICE_TEST("colliding additions have the same bits on both paths") {
  if (!has_quick_path()) return;
  for (const ig::Shape& shape : {ig::Shape{500}, {30, 40}, {70'000}, {3, 5, 7}}) {
    const Array places = ig::abs(sample(shape, ig::int32, 1)) % 7;
    const Array terms = sample(shape, ig::float32, 2) / 3;
    ig::eval(places, terms);
    check_same_bits(
        [&] { return Arrays{ig::scatter_add(ig::ones(7, ig::float32), places, terms)}; });
  }
}

DEVICE_TEST("random programs have the same bits and layouts on both paths") {
  if (!has_quick_path()) return;
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0) + (1ULL << 40);
  for (std::uint64_t seed = first; seed < first + setting("INGOT_TEST_PROGRAMS", 400) / 3; ++seed) {
    std::optional<Miniature> miniature;
    if (seed % 3 == 0) miniature.emplace(seed / 3);
    const Script script = random_script(seed, seed % 16 == 0 ? 70'000 : 2500);
    INFO("seed ", seed, ":\n", script.text());
    check_same_bits([&] { return script.run(); });
  }
  CHECK(ig::stats().unplanned > 0);
  CHECK(ig::stats().interpreted > ig::stats().unplanned);
}
