#include "jit/graph/sum_order.h"

#include <algorithm>
#include <ranges>

namespace ingot::jit {
namespace {

/// A run of no more elements is not worth the lanes.
constexpr std::int64_t short_run = 8;
/// With more outputs than this between the elements of a run, the lanes go to the outputs.
constexpr std::int64_t few_columns = 4;
/// From this extent an axis fills the lanes well enough by itself, and needs no division to find.
constexpr std::int64_t long_row = 24;

/// Takes in the axes from the fastest in memory: the outputs, and then the run of reduced axes.
template <class Number>
class Run {
 public:
  void add_output(Number extent) { columns_ *= extent; }
  void add_reduced(Number extent) {
    if (joined_ == 0 || row_ < long_row) row_ *= extent, ++joined_;
    length_ *= extent;
  }
  [[nodiscard]] bool has_begun() const { return joined_ > 0; }

  /// Two registers of such elements hide each other's latency.
  [[nodiscard]] SumOrder order(int element_bytes, const Target& target) const {
    if (columns_ > few_columns || length_ <= short_run) return {};
    return {2 * target.vector_bytes / element_bytes, joined_};
  }

 private:
  Number columns_ = 1;
  Number length_ = 1;
  Number row_ = 1;
  int joined_ = 0;
};

/// A sum has the lanes of float32 whatever its type.
constexpr int sum_element_bytes = 4;

}  // namespace

std::optional<SumOrder> sum_order(const Graph& graph, const Layouts& layouts, const GraphNode& node,
                                  const Target& target) {
  if (!depends_on_order(node.kind, node.op, node.type) || !has_fixed_sum_order(target))
    return std::nullopt;
  const NodeId operand = node.operands[0];
  const Sizes& shape = graph[operand].shape;
  const Spacing& known = layouts.spacings[operand];
  const Spacing spacing = is_complete(graph[operand], known) ? known : row_major_strides(shape);
  const Shape axes = node.kind == NodeKind::scan ? Shape(node.axis()) : node.reduced_axes();

  // The axes of a sliding window are as fast as its outputs', and count as slower.
  Run<Size> run;
  int first = -1;
  for (const int axis : std::views::reverse(layouts.orders[operand])) {
    if (shape[axis] == 1) continue;
    if (std::ranges::count(axes, axis) > 0) {
      if (first < 0) first = axis;
      run.add_reduced(shape[axis]);
    } else if (first >= 0 && spacing[axis] > spacing[first]) {
      break;
    } else {
      run.add_output(shape[axis]);
    }
  }
  return run.order(node.kind == NodeKind::scan ? bytes_of(node.type) : sum_element_bytes, target);
}

SumOrder row_major_sum_order(Extents shape, Extents result, const Target& target) {
  Run<std::int64_t> run;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != result[axis]) {
      run.add_reduced(shape[axis]);
    } else if (run.has_begun() && shape[axis] > 1) {
      break;
    } else {
      run.add_output(shape[axis]);
    }
  }
  return run.order(sum_element_bytes, target);
}

int axes_in_row(std::span<const Size> extents) {
  int count = 0;
  for (std::int64_t row = 1; count + 1 < std::ssize(extents) && row < long_row;)
    row *= extents.end()[-++count].value();
  return std::max(count, 1);
}

bool has_segments_on_lanes(const Graph& graph, const GraphNode& node, const Target& target) {
  constexpr int least_usual_length = 48;
  if (node.kind != NodeKind::segment || (!target.is_simd() && !target.is_gpu())) return false;
  const int axis = node.axis();
  return element_count(std::span(node.shape).subspan(axis + 1)) == 1 &&
         graph[node.operands[0]].shape[axis] >= least_usual_length * node.shape[axis];
}

}  // namespace ingot::jit
