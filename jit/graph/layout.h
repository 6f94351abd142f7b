// Gives each node an order of its axes in memory. It follows the node's inputs, so that
// column-major data is never transposed on its way through a program.
//
//   %0: float32[3, 4] = input0 with strides (1, 3)   order (1, 0)
//   %1: float32[3, 4] = exp(%0)                      order (1, 0): strides (1, 3) if it is stored
//
// A value that no input decides is row-major, and counts as that whether or not it is stored. So
// storing a node never changes the order of those that read it.
#pragma once

#include <vector>

#include "jit/graph/graph.h"

namespace ingot::jit {

/// Axes from the one that varies most slowly in memory to the one that varies fastest.
using AxisOrder = std::vector<int>;

/// For each axis, roughly how far apart its elements lie in the inputs. 0 where nothing is known.
using Spacing = Sizes;

/// Whether it is known for each axis that is longer than 1.
bool is_complete(const GraphNode& node, const Spacing& spacing);

/// For each node.
struct Layouts {
  std::vector<AxisOrder> orders;
  std::vector<Spacing> spacings;
  /// Whether each of its axes runs through an input, as those of a broadcast or a gather do not.
  std::vector<bool> in_memory;
};

Layouts choose_layouts(const Graph& graph);

Sizes dense_strides(const Sizes& shape, const AxisOrder& order);

}  // namespace ingot::jit
