#include "dsl/gradient/change.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/products.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include "dsl/ops/matrices.h"

namespace ingot::dsl {
namespace {

Change masked(const Array& value, const Array& mask) {
  const Array kept = select(mask, value, 0);
  return {kept, broadcast_to(mask, kept.shape())};
}

}  // namespace

Change only(const Change& change, const Array& condition) {
  const Array kept = select(condition, change.value, 0);
  return {kept, broadcast_to(change.mask ? *change.mask && condition : condition, kept.shape())};
}

Change times(const Change& change, const Array& factor) {
  const Array product = astype(change.value * factor, change.value.dtype());
  return change.mask ? masked(product, *change.mask) : Change{product};
}

Change with_type(const Change& change, DType type) {
  return {astype(change.value, type), change.mask};
}

MaybeChange plus(const MaybeChange& a, const MaybeChange& b) {
  if (!a || !b) return a ? a : b;
  return Change{a->value + b->value,
                a->mask && b->mask ? std::optional(*a->mask || *b->mask) : std::nullopt};
}

Array presence(const Change& change) {
  return change.mask ? astype(*change.mask, float32) : ones_like(change.value, float32);
}

Change through(const Change& change, const std::function<Array(const Array&)>& map, bool drops) {
  if (!change.mask && !drops) return {map(change.value)};
  return {map(change.value), map(presence(change)) != 0};
}

Change through_all(const Change& change, int core, const std::function<Array(const Array&)>& map) {
  const Array value = map(change.value);
  if (!change.mask) return {value};
  Shape shape = batch_of(change.value, core);
  const Array present = any(*change.mask, {.axis = core == 1 ? Axes(-1) : Axes({-2, -1})});
  while (shape.size() < value.ndim()) shape.push_back(1);
  return masked(value, reshape(present, shape));
}

Change times_matrix(const Change& change, const Array& matrix, bool on_right) {
  const auto product = [&](const Array& other) {
    return on_right ? matmul(change.value, other) : matmul(other, change.value);
  };
  if (!change.mask) return {product(matrix)};
  // A row or a column that is absent takes no part, whatever it would meet.
  const auto present_along = [&](int axis) {
    return any(*change.mask, {.axis = axis, .keepdims = true});
  };
  const Array met = select(matrix_transpose(present_along(on_right ? -2 : -1)), matrix, 0);
  return masked(product(met), present_along(on_right ? -1 : -2));
}

Change broadcast_change(const Change& change, const Shape& shape) {
  return {broadcast_to(change.value, shape),
          change.mask ? std::optional(broadcast_to(*change.mask, shape)) : std::nullopt};
}

Change sum_to(const Change& change, const Shape& shape) {
  const Shape own = change.value.shape();
  if (own == shape) return change;
  Shape axes;
  for (int axis = -own.size(); axis < 0; ++axis) {
    if (-axis > shape.size() || shape[axis] != own[axis]) axes.push_back(axis);
  }
  return through(change, [&](const Array& x) { return reshape(sum(x, {.axis = axes}), shape); });
}

}  // namespace ingot::dsl
