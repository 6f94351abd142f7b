#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <bit>
#include <cmath>

#include "dsl/accumulation.h"
#include "dsl/along.h"
#include "dsl/matrices.h"
#include "dsl/positions.h"
#include "dsl/primitives.h"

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
  // A stable sort by the real parts keeps the order of the imaginary ones.
  const Array minor = order_of_rows(imag(rows), descending, rows.shape()[-1]);
  const Array major = select(isnan(rows), NAN, real(rows));
  return pick(minor, order_of_rows(pick(major, minor), descending, count));
}

Array sorted_rows(const Array& rows, bool descending) {
  if (rows.size() == 0) return dsl::as_value(rows);
  if (jit::is_complex(rows.dtype()))
    return pick(rows, order_of_rows(rows, descending, rows.shape()[-1]));
  const Array keys = sortable(rows);
  return astype(dsl::call_library(Procedure::sort, {keys}, keys.dtype(), keys.shape(), descending),
                rows.dtype());
}

/// Applies to an axis what `change` does to the last.
Array along(std::string_view caller, const Array& x, std::int64_t given, auto change) {
  const int axis = jit::checked_axis(caller, given, x.ndim());
  return axis == x.ndim() - 1 ? change(x) : moveaxis(change(moveaxis(x, axis, -1)), -1, axis);
}

/// The sorted elements that become each result of a reduction.
class Ranked {
 public:
  Ranked(std::string_view caller, const Array& x, const ReduceOptions& options)
      : type_(dsl::fraction_type(x.dtype())) {
    dsl::check_ordered(caller, x);
    const Shape axes = jit::checked_axes(caller, options.axis, x.ndim());
    const Shape others = dsl::other_axes(x, axes);
    shape_ = options.keepdims ? x.shape() : dsl::extents_along(x, others);
    for (const std::int64_t axis : options.keepdims ? axes : Shape()) shape_[axis] = 1;
    rows_ = dsl::grouped(x, {others, axes});
    if (length() == 0) rows_ = full({rows_.shape()[0], 1}, NAN, type_, x.device());
    rows_ = dsl::widened(astype(sorted_rows(rows_, false), type_));
  }

  [[nodiscard]] std::int64_t length() const { return rows_.shape()[1]; }
  [[nodiscard]] const Array& rows() const { return rows_; }

  /// `answers` has these axes, and then one for the rows.
  [[nodiscard]] Array finish(const Array& answers, const Shape& leading) const {
    const Array last = rows_(Slice{}, -1);
    return astype(reshape(select(isnan(last), last, answers), dsl::joined(leading, shape_)), type_);
  }

 private:
  DType type_;
  Shape shape_;
  Array rows_;
};

/// Whether `a` sorts before `b`.
Array precedes(const Array& a, const Array& b) {
  if (jit::is_complex(a.dtype()) || jit::is_complex(b.dtype())) {
    const Array x = select(isnan(a), NAN, real(a));
    const Array y = select(isnan(b), NAN, real(b));
    return precedes(x, y) || (!precedes(y, x) && precedes(imag(a), imag(b)));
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
  return along("sort", x, options.axis,
               [&](const Array& rows) { return sorted_rows(rows, options.descending); });
}

Array argsort(const Array& x, const SortOptions& options) {
  return along("argsort", x, options.axis, [&](const Array& rows) {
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

Array median(const Array& x, const ReduceOptions& options) {
  const Ranked ranked("median", x, options);
  const Array low = ranked.rows()(Slice{}, (ranked.length() - 1) / 2);
  const Array high = ranked.rows()(Slice{}, ranked.length() / 2);
  if (ranked.length() % 2 == 1) return ranked.finish(low, {});
  return ranked.finish(select(isinf(low + high), low / 2 + high / 2, (low + high) / 2), {});
}

Array quantile(const Array& x, const Operand& q, const ReduceOptions& options) {
  const Ranked ranked("quantile", x, options);
  const Array fractions = q.array() != nullptr ? *q.array() : asarray(q.scalar(), {}, x.device());
  dsl::check_same_device("quantile", dsl::node_of(x), dsl::node_of(fractions));
  dsl::check_ordered("quantile", fractions);
  const auto last = static_cast<double>(ranked.length() - 1);
  const double one = q.array() != nullptr ? 0 : dsl::to_double(q.scalar());
  if (q.array() != nullptr ? !all(fractions >= 0 && fractions <= 1).item<bool>()
                           : std::isnan(one) || one < 0 || one > 1)
    fail<ArgumentError>("quantile: each fraction must be from 0 to 1");

  const Array& rows = ranked.rows();
  Array low;
  Array high;
  Array weight;
  if (q.array() == nullptr) {
    low = rows(Slice{}, static_cast<std::int64_t>(std::floor(one * last)));
    high = rows(Slice{}, static_cast<std::int64_t>(std::ceil(one * last)));
    weight = asarray(one * last - std::floor(one * last), rows.dtype(), x.device());
  } else {
    const Array place =
        astype(fractions, last < 0x1p24 && fractions.dtype() != float64 ? rows.dtype() : float64) *
        last;
    const auto at = [&](const Array& whole) {
      return take(matrix_transpose(rows), astype(whole, int64),
                  {.axis = 0, .mode = IndexMode::clip});
    };
    // The two ends always differ, so that there is a slope by `q`.
    const Array below = minimum(floor(place), std::max(last - 1, 0.0));
    std::tie(low, high) = std::pair(at(below), at(below + 1));
    weight = expand_dims(astype(place - below, rows.dtype()), -1);
  }
  // From the nearer end, so that it never leaves the interval.
  const Array between =
      select(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight));
  const Array unbounded =
      select(weight == 0, low, select(weight == 1, high, low * (1 - weight) + high * weight));
  return ranked.finish(select(isfinite(high - low), between, unbounded), fractions.shape());
}

Array searchsorted(const Array& sorted, const Operand& values, const SearchSortedOptions& options) {
  if (sorted.ndim() != 1)
    fail<ShapeError>("searchsorted: shape {} is not of one axis", to_string(sorted.shape()));
  if (options.sorter && options.sorter->shape() != sorted.shape()) {
    fail<ShapeError>("searchsorted: a sorter of shape {} does not fit shape {}",
                     to_string(options.sorter->shape()), to_string(sorted.shape()));
  }
  const Array table = options.sorter ? take(sorted, *options.sorter) : sorted;
  const Array wanted = as_array("searchsorted", values, sorted);
  const auto is_passed = [&](const Array& position) {
    const Array element = dsl::look_up(table, position);
    return options.side == Side::left ? precedes(element, wanted) : !precedes(wanted, element);
  };
  // Every search takes the same steps, so the lanes stay together.
  Array first = zeros(wanted.shape(), dsl::position_type(table.size()), sorted.device());
  for (std::int64_t count = table.size(); count > 1; count -= count / 2) {
    const Array middle = first + count / 2;
    first = select(is_passed(middle), middle, first);
  }
  return astype(table.size() == 0 ? first : first + is_passed(first), int64);
}

Array isin(const Operand& x, const Operand& set, const IsinOptions& options) {
  const Array wanted = as_array("isin", x, set);
  const Array table = sort(reshape(as_array("isin", set, x), -1));
  if (table.size() == 0) return full(wanted.shape(), options.invert, bool_, wanted.device());
  const Array nearest = take(table, searchsorted(table, wanted), {.mode = IndexMode::clip});
  return options.invert ? nearest != wanted : nearest == wanted;
}

}  // namespace ingot
