#include "dsl/ops/joining.h"

#include <ingot/elementwise.h>
#include <ingot/manipulation.h>

#include "dsl/ops/along.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"
#include "runtime/evaluate/retention.h"

namespace ingot {

Array dsl::checked_join(std::string_view caller, std::span<const Array> arrays, std::int64_t axis) {
  const Array& first = arrays.front();
  for (const Array& x : arrays) {
    if (x.ndim() == first.ndim()) continue;
    fail<ShapeError>("{}: shapes {} and {} differ in rank", caller, to_string(first.shape()),
                     to_string(x.shape()));
  }
  const int along = jit::checked_axis(caller, axis, first.ndim());
  DType type = first.dtype();
  std::int64_t extent = 0;
  for (const Array& x : arrays) {
    check_same_device(caller, node_of(first), node_of(x));
    if (shape_with(x, along, 0) != shape_with(first, along, 0)) {
      fail<ShapeError>("{}: shapes {} and {} may differ only along axis {}", caller,
                       to_string(first.shape()), to_string(x.shape()), along);
    }
    type = result_type(type, x.dtype());
    jit::check_shape(caller, shape_with(first, along, extent += x.shape()[along]));
  }
  std::vector<Array> promoted;
  promoted.reserve(arrays.size());
  for (const Array& x : arrays) promoted.push_back(astype(x, type));
  return join(promoted, along);
}

Array concat(const std::vector<Array>& arrays, const ConcatOptions& options) {
  if (arrays.empty()) fail<ArgumentError>("concat: there are no arrays to join");
  if (options.axis) return dsl::checked_join("concat", arrays, *options.axis);
  std::vector<Array> flat;
  flat.reserve(arrays.size());
  for (const Array& x : arrays) flat.push_back(reshape(x, x.size()));
  return dsl::checked_join("concat", flat, 0);
}

Array stack(const std::vector<Array>& arrays, const StackOptions& options) {
  if (arrays.empty()) fail<ArgumentError>("stack: there are no arrays to join");
  const Shape shape = arrays.front().shape();
  const int axis = jit::checked_axis("stack", options.axis, shape.size() + 1);
  std::vector<Array> layers;
  layers.reserve(arrays.size());
  for (const Array& x : arrays) {
    if (x.shape() != shape) {
      fail<ShapeError>("stack: shapes {} and {} differ", to_string(shape), to_string(x.shape()));
    }
    layers.push_back(expand_dims(x, axis));
  }
  return dsl::checked_join("stack", layers, axis);
}

std::vector<Array> unstack(const Array& x, const StackOptions& options) {
  const int axis = jit::checked_axis("unstack", options.axis, x.ndim());
  // The layers of a pending array would each need a kernel.
  constexpr std::int64_t few_layers = 16;
  if (x.shape()[axis] > few_layers && runtime::Trace::current() == nullptr &&
      runtime::does_work(dsl::node_of(x)))
    eval(x);
  dsl::View view(x);
  for (int k = 0; k < x.ndim(); ++k) {
    if (k != axis) view.keep_axis(k);
  }
  const std::int64_t extent = x.shape()[axis];
  std::vector<Array> layers;
  layers.reserve(extent);
  for (std::int64_t position = 0; position < extent; ++position) {
    view.start_at(axis, position);
    layers.push_back(view.build());
  }
  return layers;
}

}  // namespace ingot
