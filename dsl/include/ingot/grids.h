// Arrays made from positions: coordinate grids, diagonals and triangles. They are computed inside
// the kernels that use them.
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
[[nodiscard]] std::vector<Array> meshgrid(const std::vector<Array>& arrays,
                                          const MeshgridOptions& options = {});

struct EyeOptions {
  /// The diagonal: 0 is the main one, and those above it are positive.
  Integer k = 0;
  DType dtype = float64;
  std::optional<Device> device = {};
};

/// A matrix with ones on a diagonal and zeros elsewhere.
Array eye(Integer rows, const EyeOptions& options = {});
Array eye(Integer rows, Integer columns, const EyeOptions& options = {});

struct TriangleOptions {
  /// The last diagonal kept: 0 is the main one, and those above it are positive.
  Integer k = 0;
};

/// The lower triangle of the last two axes, with zeros above it.
Array tril(const Array& x, const TriangleOptions& options = {});
/// The upper triangle of the last two axes, with zeros below it.
Array triu(const Array& x, const TriangleOptions& options = {});

}  // namespace ingot
