// A float sum has the same bits however it is fused and whichever plan runs it.
#include <ingot/ingot.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace {

namespace ig = ingot;
using ig::Array;
using namespace ig::testing;

bool compiles_quickly() { return ig::default_device().name().starts_with("cpu"); }

Array stored(const Array& x) {
  const Array own = x * 1;
  ig::eval(own);
  return own;
}

ig::Shape random_shape(std::mt19937& random) {
  constexpr int extents[] = {2, 3, 5, 8, 9, 17, 24, 32, 33, 70, 300, 9000, 40000};
  for (;;) {
    ig::Shape shape;
    std::int64_t size = 1;
    for (unsigned rank = 1 + random() % 3; rank > 0; --rank) {
      shape.push_back(extents[random() % std::size(extents)]);
      size *= shape[-1];
    }
    if (size <= (is_simulated() ? 3000 : 400'000)) return shape;
  }
}

}  // namespace

DEVICE_TEST("a sum's bits do not depend on what is fused with it") {
  if (!fuses()) return;
  std::mt19937 random(1);
  const int trials = static_cast<int>(setting("INGOT_TEST_SUMS", compiles_quickly() ? 40 : 8));
  for (int trial = 0; trial < trials; ++trial) {
    const ig::Shape shape = random_shape(random);
    ig::Shape axes = {static_cast<int>(random() % shape.size())};
    if (const int other = static_cast<int>(random() % shape.size()); other != axes[0])
      axes.push_back(other);
    INFO(to_string(shape), " over ", to_string(axes));
    const Array x = sample(shape, trial % 3 == 0 ? ig::float64 : ig::float32, trial);
    const auto total = [&](const Array& terms) {
      return ig::sum(terms, {.axis = axes, .keepdims = true});
    };
    const auto terms = [&] { return ig::sin(x) * ig::exp(x * 0.01); };

    const Array alone = stored(total(stored(terms())));
    CHECK_SAME(total(terms()), alone);
    CHECK_SAME(x / total(terms()), x / alone);
    CHECK_SAME(ig::max(total(terms())), ig::max(alone));
    CHECK_SAME(ig::sum(total(terms())), ig::sum(alone));
    CHECK_SAME(ig::cumulative_sum(terms(), {.axis = axes[0]}),
               ig::cumulative_sum(stored(terms()), {.axis = axes[0]}));
  }
}

DEVICE_TEST("storing a gather or an outer product does not change the order of a later sum") {
  if (!fuses()) return;
  const int rows = is_simulated() ? 20 : 200;
  const Array x = sample({rows, 300}, ig::float32, 1);
  const auto gathered = [&] { return x(rows - 1 - ig::arange(rows, ig::int32)); };
  const auto outer = [&] { return x(ig::Slice{}, ig::Slice{0, 1}) * x(0); };
  for (const int axis : {0, 1}) {
    const auto total = [&](const Array& y) { return ig::sum(ig::matrix_transpose(y) * 3, {axis}); };
    CHECK_SAME(total(gathered()), total(stored(gathered())));
    CHECK_SAME(total(outer()), total(stored(outer())));
  }
}

DEVICE_TEST("an update lies as its base does, however much it replaces") {
  if (!fuses()) return;
  const Array x = sample({40, 50}, ig::float32, 1);
  const Array y = sample({50, 40}, ig::float32, 2);
  for (const int rows : {2, 35}) {
    Array z = ig::matrix_transpose(y) * 2;
    z.set({ig::Slice{{}, rows}}, x(ig::Slice{{}, rows}));
    CHECK(z.strides() == ig::Strides({1, 40}));
  }
}

DEVICE_TEST("a sum of a broadcast has the bits of the sum of its stored elements") {
  if (!fuses()) return;
  for (const int rows : {7, 40, 700}) {
    if (is_simulated() && rows > 7) break;
    const Array column = sample({rows, 1}, ig::float32, 1);
    const Array row = sample(2100, ig::float32, 2);
    for (const ig::Axes& axis : {ig::Axes(0), ig::Axes(1), ig::Axes()})
      CHECK_SAME(ig::sum(column * row, {axis}), ig::sum(stored(column * row), {axis}));
  }
}

DEVICE_TEST("sums of other lengths and types that share a kernel keep their own orders") {
  if (!fuses()) return;
  for (const auto& [few, many] : {std::pair(11, 1503), std::pair(70, 130), std::pair(33, 33)}) {
    INFO(few, " and ", many);
    const Array a = sample({6, few}, ig::float32, 1);
    const Array b = sample({6, many}, ig::float32, 2);
    const auto rows = [](const Array& x) { return ig::sum(x, {.axis = 1}); };
    const auto wide = [&] { return rows(ig::astype(b, ig::float64) / 3); };
    CHECK_SAME(rows(a) - rows(b) * wide(), stored(rows(a)) - stored(rows(b)) * stored(wide()));
    CHECK_SAME(ig::max(b, {.axis = 1}) + rows(a), ig::max(b, {.axis = 1}) + stored(rows(a)));
    CHECK_SAME(b * ig::sum(a(0)), b * stored(ig::sum(a(0))));
  }
}
