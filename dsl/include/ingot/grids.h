// These arrays are made from positions, inside the kernels that use them.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ingot {

enum class GridIndexing : std::uint8_t {
  xy,  ///< The first array varies along the columns and the second along the rows.
  ij,  ///< Array `k` varies along axis `k`.
};

struct MeshgridOptions {
  GridIndexing indexing = GridIndexing::xy;
};

/// Each array, flattened and repeated over a grid that has an axis for each.
/// \variadic
[[nodiscard]] std::vector<Array> meshgrid(const std::vector<Array>& arrays,
                                          const MeshgridOptions& options = {});

/// \positional k dtype
struct EyeOptions {
  /// The diagonal: 0 is the main one, and those above it are positive.
  Integer k = 0;
  DType dtype = float64;
  std::optional<Device> device = {};
};

/// A matrix with ones on a diagonal and zeros elsewhere.
Array eye(Integer rows, const EyeOptions& options = {});
Array eye(Integer rows, Integer columns, const EyeOptions& options = {});

/// \positional k
struct TriangleOptions {
  /// The last diagonal kept: 0 is the main one, and those above it are positive.
  Integer k = 0;
};

/// The lower triangle of the last two axes, with zeros above it.
Array tril(const Array& x, const TriangleOptions& options = {});
/// The upper triangle of the last two axes, with zeros below it.
Array triu(const Array& x, const TriangleOptions& options = {});

/// The square matrix with ones on its main diagonal.
Array identity(Integer n, DType dtype = float64, std::optional<Device> device = {});
/// The matrix that has an array of one axis on a diagonal; or that diagonal of a matrix.
Array diag(const Array& x, const TriangleOptions& options = {});
/// The matrix whose columns are the `N` first powers of `x`, from the highest down unless they are
/// `increasing`. By default it is square.
Array vander(const Array& x, std::optional<Integer> N = {}, bool increasing = false);
/// An array whose element `[k, ...]` is the coordinate along axis `k` of a grid of this shape.
Array indices(const Shape& dimensions, DType dtype = int64, std::optional<Device> device = {});

}  // namespace ingot
