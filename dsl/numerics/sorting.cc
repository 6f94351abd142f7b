#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include "dsl/numerics/networks.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"

namespace ingot {
namespace {

using dsl::pick;
using jit::Procedure;

/// In a type that the library sorts.
Array sortable(const Array& x) {
  return itemsize(x.dtype()) == 1 ? astype(x, int16) : dsl::widened(x);
}

/// The first `count` positions that sort the last axis.
Array order_of_rows(const Array& rows, bool descending, std::int64_t count) {
  const Shape shape = dsl::joined(dsl::batch_of(rows, 1), count);
  if (rows.size() == 0 || count == 0) return zeros(shape, int64, rows.device());
  if (!jit::is_complex(rows.dtype()))
    return dsl::call_library(Procedure::argsort, {sortable(rows)}, int64, shape, descending);
  // A stable sort by the real parts keeps the order of the imaginary ones. Any NaN goes last.
  const Array minor = order_of_rows(imag(rows), descending, rows.shape()[-1]);
  const Array by_parts =
      pick(minor, order_of_rows(pick(real(rows), minor), descending, rows.shape()[-1]));
  return pick(by_parts, order_of_rows(pick(isnan(rows), by_parts), descending, count));
}

Array sorted_rows(const Array& rows, bool descending) {
  if (rows.size() == 0) return dsl::as_value(rows);
  if (jit::is_complex(rows.dtype()))
    return pick(rows, order_of_rows(rows, descending, rows.shape()[-1]));
  const std::int64_t most_in_network = jit::is_float(rows.dtype()) ? 8 : 16;
  if (const auto wires = dsl::wires_along(rows, rows.ndim() - 1, most_in_network))
    return stack(dsl::sorted(*wires, descending), {-1});
  const Array keys = sortable(rows);
  return astype(dsl::call_library(Procedure::sort, {keys}, keys.dtype(), keys.shape(), descending),
                rows.dtype());
}

/// Applies to an axis what `change` does to the last.
Array along(std::string_view caller, const Array& x, std::int64_t given, auto change) {
  const int axis = jit::checked_axis(caller, given, x.ndim());
  return axis == x.ndim() - 1 ? change(x) : moveaxis(change(moveaxis(x, axis, -1)), -1, axis);
}

}  // namespace

Array sort(const Array& x, const SortOptions& options) {
  if (!options.axis) return sort(ravel(x), {.descending = options.descending});
  return along("sort", x, *options.axis,
               [&](const Array& rows) { return sorted_rows(rows, options.descending); });
}

Array argsort(const Array& x, const SortOptions& options) {
  if (!options.axis) return argsort(ravel(x), {.descending = options.descending});
  return along("argsort", x, *options.axis, [&](const Array& rows) {
    return order_of_rows(rows, options.descending, rows.shape()[-1]);
  });
}

TopKResult top_k(const Array& x, Integer k, const TopKOptions& options) {
  const int axis = jit::checked_axis("top_k", options.axis, x.ndim());
  if (k < 0 || k > x.shape()[axis])
    fail<ShapeError>("top_k: axis {} of shape {} does not have {} elements", axis,
                     to_string(x.shape()), std::int64_t{k});
  Array order;
  const Array values = along("top_k", x, axis, [&](const Array& rows) {
    return pick(rows, order = order_of_rows(rows, options.largest, k));
  });
  return {values, axis == x.ndim() - 1 ? order : moveaxis(order, -1, axis)};
}

}  // namespace ingot
