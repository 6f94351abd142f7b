// The sizes of the tiles of a cluster with contractions. See "jit/fusion/tiling.h".
#pragma once

#include "jit/fusion/survey.h"

namespace ingot::jit {

struct Tiles {
  /// What one group takes.
  std::int64_t rows;
  std::int64_t columns;
  /// The same for any shape, so that shapes share a kernel. Scratch has room for these.
  std::int64_t most_rows;
  std::int64_t most_columns;
  /// The terms of one block product. On a processor this alone affects the rounding, so it is a
  /// constant.
  std::int64_t terms;
  Size groups = 1;
};

Tiles choose_tiles(const Fused& fused, const Cluster& cluster);

}  // namespace ingot::jit
