// A stored value follows the memory order of its inputs, so that column-major data is never
// transposed on its way through a program.
#pragma once

#include <vector>

#include "jit/graph.h"

namespace ingot::jit {

/// Axes from the one that varies most slowly in memory to the one that varies fastest.
using AxisOrder = std::vector<int>;

/// For each node.
struct Layouts {
  std::vector<AxisOrder> orders;
  /// Whether each of its axes runs through an input, as those of a broadcast do not.
  std::vector<bool> in_memory;
};

Layouts choose_layouts(const Graph& graph);

/// A result that copies a value which is stored row-major anyway is that value.
void drop_needless_copies(Graph& graph);

Strides dense_strides(Extents shape, const AxisOrder& order);

}  // namespace ingot::jit
