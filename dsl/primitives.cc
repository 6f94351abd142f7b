#include "dsl/primitives.h"

#include <ingot/elementwise.h>

#include <algorithm>
#include <vector>

#include "dsl/node.h"
#include "jit/fail.h"
#include "jit/types.h"

namespace ingot::dsl {
namespace {

/// More operands than this are joined as a tree, so that fusion can stop between its branches.
constexpr std::size_t most_joined = 8;

Array unary(jit::NodeKind kind, jit::Op op, DType type, const Array& x, const Shape& shape,
            const Shape& attributes) {
  Node* const operands[] = {&node_of(x)};
  return wrap(make_node(operands[0]->device(), {kind, op, type, shape, operands, attributes}));
}

}  // namespace

Array reduce(jit::Op op, const Array& x, const Shape& axes) {
  Shape shape = x.shape();
  Shape sorted = axes;
  std::ranges::sort(sorted);
  for (const std::int64_t axis : axes) shape[axis] = 1;
  const bool finds = op == jit::Op::argmin || op == jit::Op::argmax;
  return unary(jit::NodeKind::reduce, op, finds ? int64 : x.dtype(), x, shape, sorted);
}

Array scan(jit::Op op, const Array& x, int axis) {
  if (x.shape()[axis] <= 1) return x;
  return unary(jit::NodeKind::scan, op, x.dtype(), x, x.shape(), {axis, 0});
}

Array join(std::span<const Array> arrays, int axis) {
  std::vector<Array> branches;
  if (arrays.size() > most_joined) {
    const std::size_t each = (arrays.size() + most_joined - 1) / most_joined;
    for (std::size_t first = 0; first < arrays.size(); first += each) {
      branches.push_back(join(arrays.subspan(first, std::min(each, arrays.size() - first)), axis));
    }
    arrays = branches;
  }
  Shape shape = arrays[0].shape();
  shape[axis] = 0;
  std::vector<Node*> operands;
  for (const Array& x : arrays) {
    const std::int64_t extent = node_of(x).shape()[axis];
    shape[axis] += extent;
    if (extent > 0) operands.push_back(&node_of(x));
  }
  jit::check_shape("concat", shape);
  if (operands.size() <= 1) return operands.empty() ? arrays[0] : wrap(NodeRef(*operands[0]));
  const Shape attributes = axis;
  return wrap(make_node(operands[0]->device(), {.kind = jit::NodeKind::concat,
                                                .type = arrays[0].dtype(),
                                                .shape = shape,
                                                .operands = operands,
                                                .attributes = attributes}));
}

Array checked_index(const Array& index, std::int64_t extent, int axis) {
  if (extent == 0 && index.size() > 0) {
    fail<IndexError>("no index is in range for axis {}, of extent 0", axis);
  }
  const bool narrow = jit::highest(index.dtype()) <= INT32_MAX && extent <= INT32_MAX;
  const Array wide =
      astype(index.dtype() == uint64 ? minimum(index, INT64_MAX) : index, narrow ? int32 : int64);
  return unary(jit::NodeKind::check, jit::Op::positive, wide.dtype(), wide, wide.shape(),
               {extent, axis});
}

}  // namespace ingot::dsl
