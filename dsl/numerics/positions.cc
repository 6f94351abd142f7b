#include <ingot/counting.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/grids.h>
#include <ingot/manipulation.h>
#include <ingot/positions.h>
#include <ingot/sorting.h>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/positions.h"

namespace ingot {
namespace {

/// As int64, once they are known to be from 0 up to `extent`.
Array checked_positions(std::string_view caller, const Array& x, std::int64_t extent) {
  if (jit::kind_of(x.dtype()) > jit::Kind::integer)
    fail<TypeError>("{}: takes integers, not {}", caller, to_string(x.dtype()));
  Array positions = astype(x, int64);
  if (!all(positions >= 0 && positions < extent).item<bool>())
    fail<ArgumentError>("{}: a position is not from 0 up to {}", caller, extent);
  return positions;
}

}  // namespace

Array flatnonzero(const Array& x) { return nonzero(ravel(x))[0]; }

Array argwhere(const Array& x) {
  if (x.ndim() == 0) return zeros({flatnonzero(x).size(), 0}, int64, x.device());
  return stack(nonzero(x), {.axis = 1});
}

std::vector<Array> unravel_index(const Array& indices, const Shape& shape) {
  jit::check_shape("unravel_index", shape);
  const Array positions = checked_positions("unravel_index", indices, jit::element_count(shape));
  if (shape.empty() && indices.ndim() > 0)
    fail<ShapeError>("unravel_index: an array of rank 0 has only one position");
  return shape.empty() ? std::vector<Array>() : dsl::coordinates(positions, shape);
}

Array ravel_multi_index(const std::vector<Array>& multi_index, const Shape& dims) {
  jit::check_shape("ravel_multi_index", dims);
  if (std::ssize(multi_index) != dims.size() || dims.empty()) {
    fail<ShapeError>("ravel_multi_index: {} coordinates do not fit shape {}", multi_index.size(),
                     to_string(dims));
  }
  Array positions = asarray(0, int64, multi_index[0].device());
  for (int axis = 0; axis < dims.size(); ++axis) {
    positions = positions * dims[axis] +
                checked_positions("ravel_multi_index", multi_index[axis], dims[axis]);
  }
  return positions;
}

std::vector<Array> tril_indices(Integer n, Integer k, std::optional<Integer> m) {
  jit::check_shape("tril_indices", Shape{n, m.value_or(n)});
  return nonzero(tril(ones({n, m.value_or(n)}, bool_), {k}));
}

std::vector<Array> triu_indices(Integer n, Integer k, std::optional<Integer> m) {
  jit::check_shape("triu_indices", Shape{n, m.value_or(n)});
  return nonzero(triu(ones({n, m.value_or(n)}, bool_), {k}));
}

Array digitize(const Array& x, const Array& bins, bool right) {
  dsl::check_ordered("digitize", x);
  dsl::check_ordered("digitize", bins);
  if (bins.ndim() != 1)
    fail<ShapeError>("digitize: edges of shape {} are not a list", to_string(bins.shape()));
  const auto ascends = [](const Array& edges) {
    return !any(edges(Slice{1, {}}) < edges(Slice{0, -1})).item<bool>();
  };
  const SearchSortedOptions search = {.side = right ? Side::left : Side::right};
  if (ascends(bins)) return searchsorted(bins, x, search);
  if (!ascends(flip(bins))) fail<ArgumentError>("digitize: the edges neither ascend nor descend");
  return bins.size() - searchsorted(flip(bins), x, search);
}

Array lexsort(const std::vector<Array>& keys, Integer axis) {
  if (keys.empty()) fail<ArgumentError>("lexsort: there are no keys");
  jit::checked_axis("lexsort", axis, keys[0].ndim());
  Array order = argsort(keys[0], {axis});
  for (const Array& key : std::span(keys).subspan(1)) {
    if (key.shape() != order.shape()) {
      fail<ShapeError>("lexsort: keys of shapes {} and {} differ", to_string(order.shape()),
                       to_string(key.shape()));
    }
    const TakeAlongAxisOptions along = {axis, IndexMode::clip};
    order = take_along_axis(order, argsort(take_along_axis(key, order, along), {axis}), along);
  }
  return order;
}

}  // namespace ingot
