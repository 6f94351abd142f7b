#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/apply.h"
#include "dsl/matrices.h"
#include "dsl/positions.h"
#include "dsl/view.h"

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

}  // namespace ingot
