#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <bit>
#include <cmath>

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

/// Whether `a` sorts before `b`.
Array precedes(const Array& a, const Array& b) {
  if (jit::is_complex(a.dtype()) || jit::is_complex(b.dtype())) {
    const Array by_parts =
        precedes(real(a), real(b)) || (!precedes(real(b), real(a)) && precedes(imag(a), imag(b)));
    return select(isnan(a) == isnan(b), by_parts, isnan(b));
  }
  return jit::is_float(b.dtype()) ? !(a >= b) && a == a : a < b;
}

Array as_array(std::string_view caller, const Operand& x, const Operand& beside) {
  const Operand both[] = {x, beside};
  runtime::Device& device = dsl::common_device(caller, both);
  if (x.array() != nullptr) return *x.array();
  // A narrow float would round an integer to one of its neighbours.
  const DType type = dsl::promote(both);
  const bool rounds = jit::is_integer(x.scalar().dtype()) && jit::is_float(type) && type != float64;
  const DType wide = std::abs(dsl::to_double(x.scalar())) <= 0x1p24 ? float32 : float64;
  return dsl::wrap(dsl::convert(caller, x, rounds ? wide : type, device));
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

Array searchsorted(const Array& x1, const Operand& x2, const SearchSortedOptions& options) {
  if (x1.ndim() != 1)
    fail<ShapeError>("searchsorted: shape {} is not of one axis", to_string(x1.shape()));
  if (options.sorter && options.sorter->shape() != x1.shape()) {
    fail<ShapeError>("searchsorted: a sorter of shape {} does not fit shape {}",
                     to_string(options.sorter->shape()), to_string(x1.shape()));
  }
  const Array table = options.sorter ? take(x1, *options.sorter) : x1;
  const Array wanted = as_array("searchsorted", x2, x1);
  const auto is_passed = [&](const Array& position) {
    const Array element = dsl::look_up(table, position);
    return options.side == Side::left ? precedes(element, wanted) : !precedes(wanted, element);
  };
  // Every search takes the same steps, so the lanes stay together.
  Array first = zeros(wanted.shape(), dsl::position_type(table.size()), x1.device());
  for (std::int64_t count = table.size(); count > 1; count -= count / 2) {
    const Array middle = first + count / 2;
    first = select(is_passed(middle), middle, first);
  }
  return astype(table.size() == 0 ? first : first + is_passed(first), int64);
}

Array isin(const Operand& x1, const Operand& x2, const IsinOptions& options) {
  const Array wanted = as_array("isin", x1, x2);
  const Array table = sort(reshape(as_array("isin", x2, x1), -1));
  if (table.size() == 0) return full(wanted.shape(), options.invert, bool_, wanted.device());
  const Array nearest = take(table, searchsorted(table, wanted), {.mode = IndexMode::clip});
  return options.invert ? nearest != wanted : nearest == wanted;
}

}  // namespace ingot
