// On a processor, a float sum has the same bits however it is fused and whichever plan runs it.
#include <ingot/ingot.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace {

namespace ig = ingot;
using ig::Array;
using namespace ig::testing;

bool has_fixed_order() { return ig::default_device().name().starts_with("cpu"); }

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
    if (size <= 400'000) return shape;
  }
}

}  // namespace

DEVICE_TEST("a sum's bits do not depend on what is fused with it") {
  if (!has_fixed_order()) return;
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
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
  if (!has_fixed_order()) return;
  const Array x = sample({200, 300}, ig::float32, 1);
  const auto gathered = [&] { return x(199 - ig::arange(200, ig::int32)); };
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
  if (!has_fixed_order()) return;
  for (const int rows : {7, 40, 700}) {
    const Array column = sample({rows, 1}, ig::float32, 1);
    const Array row = sample(2100, ig::float32, 2);
    for (const ig::Axes& axis : {ig::Axes(0), ig::Axes(1), ig::Axes()})
      CHECK_SAME(ig::sum(column * row, {axis}), ig::sum(stored(column * row), {axis}));
  }
}
