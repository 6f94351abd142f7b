#include <ingot/counting.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>
#include <ingot/sorting.h>
#include <ingot/sparse.h>

#include "dsl/core/history.h"
#include "dsl/core/recording.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/known.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "dsl/ragged/segments.h"
#include "jit/target/target.h"

namespace ingot::sparse {
namespace {

using dsl::look_up;
using dsl::Segments;
using jit::Op;

bool is_list_of_positions(const Array& x) {
  return x.ndim() == 1 && (x.dtype() == int32 || x.dtype() == int64);
}

Csr assemble(const Array& data, const Array& indices, const Segments& rows, std::int64_t width) {
  // Products come back to these, so they are worked out once.
  if (dsl::has_values(indices) && dsl::has_values(rows.offsets)) {
    eval(indices, rows.offsets, rows.owners);
    if (dsl::has_values(data)) eval(data);
  }
  return Csr({data, indices, rows.offsets, zeros({0, width}, bool_, data.device()), rows.owners});
}

Segments rows_of(const Csr& a) { return {a.indptr(), a.parts()[4]}; }

/// Borrowed memory may have changed since it was checked, so these are kept in range.
Array columns_of(const Csr& a) {
  const DType natural = a.indices().dtype() == int32 ? uint32 : uint64;
  const std::int64_t last = std::max<std::int64_t>(a.shape()[1] - 1, 0);
  return astype(minimum(bitcast(a.indices(), natural), last), int64);
}

void check_shape(std::string_view caller, const Shape& shape) {
  if (shape.size() != 2)
    fail<ShapeError>("{}: shape {} is not of two axes", caller, to_string(shape));
  for (const std::int64_t extent : shape) jit::check_shape(caller, Shape(extent));
}

/// A position for each of the values, from 0 up to `extent`.
Array checked_positions(std::string_view caller, std::string_view name, const Array& positions,
                        const Array& data, std::int64_t extent) {
  dsl::check_same_device(caller, dsl::node_of(data), dsl::node_of(positions));
  if (data.ndim() != 1 || positions.shape() != data.shape())
    fail<ShapeError>("{}: data of shape {} and {} of shape {} are not two lists of one length",
                     caller, to_string(data.shape()), name, to_string(positions.shape()));
  if (!jit::is_integer(positions.dtype()) && positions.size() > 0)
    fail<TypeError>("{}: the {} must be integers, not {}", caller, name,
                    to_string(positions.dtype()));
  const Array wide = astype(positions, int64);
  if (const Array is_bad = wide < 0 || wide >= extent; any(is_bad).item<bool>()) {
    const auto place = argmax(is_bad).item<std::int64_t>();
    fail<IndexError>("{}: the {} must be from 0 up to {}, but number {} is {}", caller, name,
                     extent, place, wide(place).item<std::int64_t>());
  }
  const DType type = dsl::position_type(extent);
  return positions.dtype() == type || positions.dtype() == int64 ? positions
                                                                 : astype(positions, type);
}

/// Of entries that are in order of their rows.
Csr compress(const Array& data, const Array& rows, const Array& columns, const Shape& shape) {
  const DType type = dsl::position_type(data.size());
  const Array counts =
      dsl::add_at(zeros(shape[0], type, data.device()), rows, ones_like(rows, type));
  const Array offsets = cumulative_sum(counts, {.dtype = type, .include_initial = true});
  return assemble(data, astype(columns, dsl::position_type(shape[1])),
                  Segments::of(offsets, data.size()), shape[1]);
}

/// The product of each stored value and the row of `x` that it meets.
Array terms_of(const Csr& a, const Array& x, const Array& positions) {
  const DType type = result_type(a.data().dtype(), x.dtype());
  const Array met = dsl::look_up_along(x, dsl::with_trailing_axes(positions, x.ndim() - 1), 0);
  return dsl::with_trailing_axes(dsl::widened(astype(a.data(), type)), x.ndim() - 1) *
         dsl::widened(astype(met, type));
}

/// Kernels give each row the same lanes, so a few long rows leave most of a GPU idle. A library
/// divides the entries evenly, which then repays the copy of the indices that keeps it in bounds.
/// It has no derivative and no rule for batches. cuSPARSE refuses more entries than a matrix has
/// places, and NVIDIA's own cuOpt avoids this algorithm for a single row or column.
bool suits_library(const Csr& a, const Array& x, DType type) {
  const auto is_transformed = [](const Array& y) {
    return dsl::History::follows(y) || dsl::Recording::has(dsl::node_of(y));
  };
  const auto counts = [](std::int64_t n) { return n > 1 && n < INT32_MAX; };
  const jit::Target* const target = dsl::node_of(x).device().plans_for();
  return target != nullptr && target->is_gpu() && rows_of(a).owners.size() > 0 && x.ndim() == 1 &&
         (type == float32 || type == float64) && std::ranges::all_of(a.shape(), counts) &&
         counts(a.data().size()) && a.data().size() / a.shape()[0] < a.shape()[1] &&
         !is_transformed(x) && std::ranges::none_of(a.parts(), is_transformed) &&
         !target->library_for(jit::Procedure::sparse_matmul).empty();
}

Array multiply_by_library(const Csr& a, const Array& x, DType type) {
  const std::int64_t entries = a.data().size();
  const Array inner = astype(clip(a.indptr()(Slice{1, -1}), 0, entries), int32);
  const Array offsets = concat({zeros(1, int32, x.device()), dsl::scan(Op::maximum, inner, 0),
                                full(1, entries, int32, x.device())});
  return dsl::call_library(
      jit::Procedure::sparse_matmul,
      {astype(a.data(), type), astype(columns_of(a), int32), offsets, astype(x, type)}, type,
      a.shape()[0]);
}

}  // namespace

Csr::Csr(const std::vector<Array>& parts) : parts_(parts) {
  if (parts.size() != 5 || data().ndim() != 1 || data().shape() != indices().shape() ||
      !is_list_of_positions(indices()) || !is_list_of_positions(indptr()) || indptr().size() == 0 ||
      parts[3].ndim() != 2 || !is_list_of_positions(parts[4]) ||
      (data().size() > 0 && (shape()[0] == 0 || shape()[1] == 0)) ||
      (indices().dtype() == int32 && shape()[1] > INT32_MAX))
    fail<TypeError>("these arrays are not a sparse matrix; make one with sparse.csr");
  for (const Array& x : parts)
    dsl::check_same_device("sparse", dsl::node_of(data()), dsl::node_of(x));
}

Csr csr(const Array& data, const Array& indices, const Array& indptr, const Shape& shape) {
  constexpr std::string_view caller = "sparse.csr";
  check_shape(caller, shape);
  const Array columns = checked_positions(caller, "indices", indices, data, shape[1]);
  dsl::check_same_device(caller, dsl::node_of(data), dsl::node_of(indptr));
  if (indptr.shape() != Shape(shape[0] + 1))
    fail<ShapeError>("{}: {} rows need {} entries in indptr, which has shape {}", caller, shape[0],
                     shape[0] + 1, to_string(indptr.shape()));
  const Segments rows = Segments::checked(caller, "entries of indptr", indptr, data.size());
  if ((rows.offsets(0) != 0 || rows.offsets(-1) != data.size()).item<bool>())
    fail<ArgumentError>("{}: indptr must start at 0, and end at the number of values, {}", caller,
                        data.size());
  Csr matrix = assemble(data, columns, rows, shape[1]);
  if (data.size() < 2) return matrix;
  const Array own = row_indices(matrix);
  const Array falls = diff(columns) < 0 && diff(own) == 0;
  if (any(falls).item<bool>()) {
    fail<ArgumentError>(
        "{}: the indices of row {} are not sorted; sort them, as SciPy's sort_indices() does, or "
        "use from_coordinates",
        caller, astype(own(argmax(falls)), int64).item<std::int64_t>());
  }
  return matrix;
}

Csr from_coordinates(const Array& data, const Array& rows, const Array& columns,
                     const Shape& shape) {
  constexpr std::string_view caller = "sparse.from_coordinates";
  check_shape(caller, shape);
  const std::int64_t width = std::max<std::int64_t>(shape[1], 1);
  if (shape[0] > INT64_MAX / width)
    fail<ShapeError>("{}: shape {} has 2^63 elements or more", caller, to_string(shape));
  const Array down = astype(checked_positions(caller, "rows", rows, data, shape[0]), int64);
  const Array across = checked_positions(caller, "columns", columns, data, shape[1]);
  const auto [places, totals] = group_by(down * width + across, data);
  const Array own = floor_divide(places, width);
  return compress(astype(totals, data.dtype()), own, places - own * width, shape);
}

Csr from_dense(const Array& x) {
  check_shape("sparse.from_dense", x.shape());
  const Array places = dsl::true_positions(ravel(x != 0));
  const std::vector<Array> where = dsl::coordinates(places, x.shape());
  return compress(look_up(ravel(x), places), where[0], where[1], x.shape());
}

Csr with_data(const Csr& a, const Array& data) {
  if (data.shape() != a.data().shape())
    fail<ShapeError>("sparse.with_data: the matrix has {} values, but the data has shape {}",
                     a.data().size(), to_string(data.shape()));
  std::vector<Array> parts = a.parts();
  parts[0] = data;
  return Csr(parts);
}

Array row_indices(const Csr& a) {
  const Segments rows = rows_of(a);
  return maximum(dsl::segment_numbers(rows.starts(), rows.ends(), a.data().size(), 0), 0);
}

Array to_dense(const Csr& a) {
  const Array empty = zeros(a.shape(), a.data().dtype(), a.data().device());
  dsl::View view(empty);
  view.repeat_axis(a.data().size());
  view.index_with(0, row_indices(a));
  view.index_with(1, columns_of(a));
  return view.scatter(Op::add, a.data());
}

Array diagonal(const Csr& a) {
  const Array kept = select(a.indices() == row_indices(a), a.data(), zeros_like(a.data()));
  return rows_of(a).reduce(Op::add, kept, 0)(Slice{0, a.shape()[1]});
}

Array matmul(const Csr& a, const Array& x) {
  if (x.ndim() < 1 || x.ndim() > 2 || x.shape()[0] != a.shape()[1])
    fail<ShapeError>("sparse.matmul: a matrix of shape {} does not multiply shape {}",
                     to_string(a.shape()), to_string(x.shape()));
  dsl::check_same_device("sparse.matmul", dsl::node_of(a.data()), dsl::node_of(x));
  const DType type = result_type(a.data().dtype(), x.dtype());
  if (suits_library(a, x, type)) return multiply_by_library(a, x, type);
  return astype(rows_of(a).reduce(Op::add, terms_of(a, x, columns_of(a)), 0), type);
}

Array rmatmul(const Array& x, const Csr& a) {
  if (x.ndim() < 1 || x.ndim() > 2 || x.shape()[-1] != a.shape()[0])
    fail<ShapeError>("sparse.rmatmul: shape {} does not multiply a matrix of shape {}",
                     to_string(x.shape()), to_string(a.shape()));
  dsl::check_same_device("sparse.rmatmul", dsl::node_of(a.data()), dsl::node_of(x));
  const Array terms = terms_of(a, permute_dims(x), row_indices(a));
  const Array empty =
      zeros(dsl::joined(a.shape()[1], dsl::batch_of(x, 1)), terms.dtype(), x.device());
  const Array totals =
      dsl::along_positions(empty, dsl::with_trailing_axes(columns_of(a), x.ndim() - 1), 0)
          .scatter(Op::add, terms);
  return astype(permute_dims(totals), result_type(a.data().dtype(), x.dtype()));
}

Csr transpose(const Csr& a) {
  const Array order = argsort(a.indices());
  return compress(look_up(a.data(), order), look_up(columns_of(a), order),
                  look_up(row_indices(a), order), {a.shape()[1], a.shape()[0]});
}

Csr multiply(const Csr& a, const Operand& factor) {
  if (factor.array() == nullptr || factor.array()->ndim() == 0)
    return with_data(a, a.data() * factor);
  const Array factors =
      factor.array()->ndim() == 1 ? expand_dims(*factor.array()) : *factor.array();
  if (Shape both = a.shape(); !jit::broadcast_into(both, factors.shape()) || both != a.shape())
    fail<ShapeError>("sparse.multiply: shape {} does not broadcast to a matrix of shape {}",
                     to_string(factor.array()->shape()), to_string(a.shape()));
  dsl::View view(factors);
  view.repeat_axis(a.data().size());
  if (factors.shape()[0] != 1) view.index_with(0, row_indices(a));
  if (factors.shape()[1] != 1) view.index_with(1, columns_of(a));
  return with_data(a, a.data() * view.build());
}

Csr add(const Csr& a, const Csr& b) {
  if (a.shape() != b.shape())
    fail<ShapeError>("sparse.add: shapes {} and {} differ", to_string(a.shape()),
                     to_string(b.shape()));
  return from_coordinates(concat({a.data(), b.data()}), concat({row_indices(a), row_indices(b)}),
                          concat({a.indices(), b.indices()}), a.shape());
}

Array sum(const Csr& a, std::optional<Integer> axis) {
  if (!axis) return ingot::sum(a.data());
  const Array terms = astype(a.data(), dsl::total_type(a.data().dtype()));
  if (jit::checked_axis("sparse.sum", *axis, 2) == 1) return rows_of(a).reduce(Op::add, terms, 0);
  return dsl::add_at(zeros(a.shape()[1], terms.dtype(), terms.device()), columns_of(a), terms);
}

}  // namespace ingot::sparse
