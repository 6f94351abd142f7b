// Views that change one axis and keep the others.
#pragma once

#include <ingot/array.h>

#include <cstdint>

#include "dsl/ops/view.h"

namespace ingot::dsl {

/// `count` positions along the axis, all in range. A step of 0 repeats one.
inline Array slice_along(const Array& x, int axis, std::int64_t start, std::int64_t count,
                         std::int64_t step = 1) {
  if (start == 0 && step == 1 && count == x.shape()[axis]) return x;
  View view(x);
  view.start_at(axis, count > 0 ? start : 0);
  for (int k = 0; k < x.ndim(); ++k) k == axis ? view.add_axis(k, count, step) : view.keep_axis(k);
  return view.build();
}

/// The shape of `x` with another extent along the axis.
inline Shape shape_with(const Array& x, int axis, std::int64_t extent) {
  Shape shape = x.shape();
  shape[axis] = extent;
  return shape;
}

}  // namespace ingot::dsl
