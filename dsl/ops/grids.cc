#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/manipulation.h>
#include <ingot/scans.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/ops/apply.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/view.h"
#include "jit/support/fail.h"

namespace ingot {
namespace {

using jit::Op;

/// Compares the diagonal of each element of a matrix with diagonal `k`.
Array compare_diagonals(Op comparison, std::int64_t rows, std::int64_t columns, std::int64_t k,
                        std::optional<Device> device) {
  const DType type = dsl::position_type(rows + columns);
  const Array column = arange(columns, type, device);
  const Array crossing = expand_dims(arange(rows, type, device), 1) + std::clamp(k, -rows, columns);
  const Operand operands[] = {column, crossing};
  return dsl::apply(comparison, operands);
}

Array triangle(std::string_view caller, Op kept, const Array& x, std::int64_t k) {
  dsl::check_matrices(caller, x);
  // `false` is the zero that takes every array's type.
  return select(compare_diagonals(kept, x.shape()[-2], x.shape()[-1], k, x.device()), x, false);
}

}  // namespace

std::vector<Array> meshgrid(const std::vector<Array>& arrays, const MeshgridOptions& options) {
  const bool swaps = options.indexing == GridIndexing::xy && arrays.size() > 1;
  const auto array_along = [&](std::size_t axis) { return swaps && axis < 2 ? 1 - axis : axis; };
  std::vector<Array> grids;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    dsl::check_same_device("meshgrid", dsl::node_of(arrays[0]), dsl::node_of(arrays[k]));
    const Array flat = reshape(dsl::as_value(arrays[k]), arrays[k].size());
    dsl::View view(flat);
    for (std::size_t axis = 0; axis < arrays.size(); ++axis) {
      const std::size_t varying = array_along(axis);
      varying == k ? view.keep_axis(0) : view.repeat_axis(arrays[varying].size());
    }
    jit::check_shape("meshgrid", view.shape());
    grids.push_back(view.build());
  }
  return grids;
}

Array eye(Integer rows, const EyeOptions& options) { return eye(rows, rows, options); }

Array eye(Integer rows, Integer columns, const EyeOptions& options) {
  jit::check_shape("eye", Shape{rows, columns});
  return astype(compare_diagonals(Op::equal, rows, columns, options.k, options.device),
                options.dtype);
}

Array tril(const Array& x, const TriangleOptions& options) {
  return triangle("tril", Op::less_equal, x, options.k);
}

Array triu(const Array& x, const TriangleOptions& options) {
  return triangle("triu", Op::greater_equal, x, options.k);
}

Array identity(Integer n, DType dtype, std::optional<Device> device) {
  jit::check_shape("identity", Shape{n, n});
  return eye(n, {.dtype = dtype, .device = device});
}

Array diag(const Array& x, const TriangleOptions& options) {
  if (x.ndim() == 2) return dsl::diagonal(x, options.k);
  if (x.ndim() != 1)
    fail<ShapeError>("diag: shape {} has neither one axis nor two", to_string(x.shape()));
  const std::int64_t k =
      std::clamp<std::int64_t>(options.k, -jit::most_elements, jit::most_elements);
  const std::int64_t side = x.size() + std::abs(k);
  jit::check_shape("diag", Shape{side, side});
  const Array row = pad(x, {std::max<std::int64_t>(k, 0), std::max<std::int64_t>(-k, 0)});
  return select(compare_diagonals(Op::equal, side, side, k, x.device()), row, false);
}

Array vander(const Array& x, std::optional<Integer> N, bool increasing) {
  if (x.ndim() != 1) fail<ShapeError>("vander: shape {} is not of one axis", to_string(x.shape()));
  const Shape shape = {x.size(), N.value_or(x.size())};
  jit::check_shape("vander", shape);
  const Array column = expand_dims(astype(x, result_type(x.dtype(), int64)), 1);
  const Array is_first = arange(shape[1], int64, x.device()) == 0;
  const Array powers = cumulative_prod(select(is_first, 1, column), {.axis = 1});
  return increasing ? powers : flip(powers, {1});
}

Array indices(const Shape& dimensions, DType dtype, std::optional<Device> device) {
  jit::check_shape("indices", dimensions);
  if (dimensions.empty()) return zeros(0, dtype, device);
  std::vector<Array> ranges;
  for (const std::int64_t extent : dimensions) ranges.push_back(arange(extent, dtype, device));
  return stack(meshgrid(ranges, {GridIndexing::ij}));
}

}  // namespace ingot
