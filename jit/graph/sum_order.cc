#include "jit/graph/sum_order.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ingot::jit {
namespace {

/// A row of no more elements is not worth the lanes.
constexpr std::int64_t short_row = 8;
/// With more outputs than this between the elements of a row, the lanes go to the outputs.
constexpr std::int64_t few_columns = 4;
/// From this extent an axis fills the lanes well enough by itself, and needs no division to find.
constexpr std::int64_t long_row = 24;
/// A sum has the lanes of float32 whatever its type.
constexpr int sum_element_bytes = 4;
/// What a work-item can load at once.
constexpr int run_bytes = 16;

/// Takes in the axes from the fastest in memory: the outputs, and then the reduced axes that lie
/// together.
template <class Number>
struct Stretch {
  void add_output(Number extent) { columns *= extent; }
  void add_reduced(Number extent) {
    if (joined == 0 || row < long_row) row *= extent, ++joined;
    length *= extent;
  }

  /// Two registers of such elements hide each other's latency.
  [[nodiscard]] SumOrder on_vectors(int element_bytes, const Target& target) const {
    if (columns > few_columns || length <= short_row) return {};
    return {.width = 2 * target.vector_bytes / element_bytes, .joined_axes = joined};
  }

  Number columns = 1;
  Number length = 1;
  Number row = 1;
  int joined = 0;
};

/// `extents` are those of the reduced axes, from the fastest.
SumOrder on_work_items(const GraphNode& node, const Sizes& extents, Size columns,
                       const Target& target) {
  const bool scans = node.kind == NodeKind::scan;
  Size length = element_count(extents);
  if (length <= short_row) return {};
  Size rows = scans ? node.size() / length : node.size();
  const std::int64_t block = scans ? node.as<ScanAttributes>().block : 0;
  if (block > 0) rows *= ceil_divide(std::exchange(length, block), block);

  // A work-item takes a whole column if its neighbours' reads lie together, and there are enough.
  if (columns >= warp / 4 && rows * (columns >= warp ? warp : 1) > target.busy_lanes()) return {};
  SumOrder order = {.width = lanes_for_rows(target, rows, length, scans)};
  const int run = std::min(run_bytes / bytes_of(node.type), 4);
  if (columns == 1 && (!scans || (extents[0] % run == 0 && block % run == 0))) order.run = run;
  for (Size row = extents[0];
       order.joined_axes < std::ssize(extents) && row < 2 * order.width * order.run;)
    row *= extents[order.joined_axes++];
  return order;
}

}  // namespace

std::optional<SumOrder> sum_order(const Graph& graph, const Layouts& layouts, const GraphNode& node,
                                  const Target& target) {
  if (!depends_on_order(node.kind, node.op, node.type)) return std::nullopt;
  const NodeId operand = node.operands[0];
  const Sizes& shape = graph[operand].shape;
  const Spacing& known = layouts.spacings[operand];
  const Spacing spacing = is_complete(graph[operand], known) ? known : row_major_strides(shape);
  const bool scans = node.kind == NodeKind::scan;
  const Shape axes = scans ? Shape(node.axis()) : node.reduced_axes();

  // The axes of a sliding window are as fast as its outputs', and count as slower.
  Stretch<Size> stretch;
  Sizes extents;
  int first = -1;
  bool has_ended = false;
  for (const int axis : std::views::reverse(layouts.orders[operand])) {
    if (shape[axis] == 1) continue;
    if (std::ranges::count(axes, axis) > 0) {
      if (first < 0) first = axis;
      if (!has_ended) stretch.add_reduced(shape[axis]);
      extents.push_back(shape[axis]);
    } else if (!has_ended) {
      has_ended = first >= 0 && spacing[axis] > spacing[first];
      if (!has_ended) stretch.add_output(shape[axis]);
    }
  }
  if (target.is_gpu()) return on_work_items(node, extents, stretch.columns, target);
  if (target.is_simd())
    return stretch.on_vectors(scans ? bytes_of(node.type) : sum_element_bytes, target);
  if (scans || stretch.columns > few_columns || stretch.row <= lone_totals / 4) return SumOrder();
  return SumOrder{.width = lone_totals, .joined_axes = stretch.joined};
}

SumOrder row_major_sum_order(Extents shape, Extents result, const Target& target) {
  Stretch<std::int64_t> stretch;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != result[axis]) {
      stretch.add_reduced(shape[axis]);
    } else if (stretch.joined > 0 && shape[axis] > 1) {
      break;
    } else {
      stretch.add_output(shape[axis]);
    }
  }
  return stretch.on_vectors(sum_element_bytes, target);
}

// A lane of a scan takes one element at a step, and one of a reduction four.
int lanes_for_rows(const Target& target, Size rows, Size length, bool scans) {
  const auto is_worth_doubling = [&](std::int64_t lanes) {
    if (length > lanes * (!scans ? 8 : lanes < warp ? 2 : 32)) return true;
    return (lanes < warp || length > lanes * (scans ? 1 : 4)) && rows * lanes < target.busy_lanes();
  };
  int lanes = std::min(target.least_group_size, target.group_size);
  while (lanes < target.group_size && is_worth_doubling(lanes)) lanes *= 2;
  return lanes;
}

int axes_in_row(std::span<const Size> extents) {
  int count = 0;
  for (std::int64_t row = 1; count + 1 < std::ssize(extents) && row < long_row;)
    row *= extents.end()[-++count].value();
  return std::max(count, 1);
}

int segment_lanes(const Graph& graph, const GraphNode& node, const Target& target) {
  if (node.kind != NodeKind::segment || target.is_lone()) return 1;
  const int axis = node.axis();
  if (element_count(std::span(node.shape).subspan(axis + 1)) != 1) return 1;
  const auto is_usually = [&](std::int64_t length) {
    return graph[node.operands[0]].shape[axis] >= length * node.shape[axis];
  };
  if (target.is_simd()) return is_usually(48) ? 16 : 1;
  for (int lanes = warp; lanes >= target.least_group_size; lanes /= 2) {
    if (is_usually(lanes + lanes / 2)) return lanes;
  }
  return 1;
}

}  // namespace ingot::jit
