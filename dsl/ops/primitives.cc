#include "dsl/ops/primitives.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "dsl/core/node.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/assembly.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "jit/target/target.h"
#include "runtime/device/device.h"

namespace ingot::dsl {
namespace {

/// More operands than this are joined as a tree, so that fusion can stop between its branches.
constexpr std::size_t most_joined = 8;
/// More than this are copied into place, unless that would need values which there are not yet.
constexpr std::size_t most_fused = 16;

Array unary(jit::NodeKind kind, jit::Op op, DType type, const Array& x, const Shape& shape,
            const jit::Attributes& attributes) {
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
  return unary(jit::NodeKind::reduce, op, finds ? int64 : x.dtype(), x, shape,
               jit::ReduceAttributes{sorted});
}

Array scan(jit::Op op, const Array& x, int axis) {
  if (x.shape()[axis] <= 1) return x;
  return unary(jit::NodeKind::scan, op, x.dtype(), x, x.shape(), jit::ScanAttributes{axis});
}

Array segment(jit::Op op, const Array& x, const Array& starts, const Array& ends, int axis) {
  Shape shape = x.shape();
  shape[axis] = starts.shape()[axis];
  jit::check_shape("segments", shape);
  if (x.size() == 0 || shape[axis] == 0)
    return full(shape, identity_of(op, x.dtype()), x.dtype(), x.device());
  Node* const operands[] = {&node_of(x), &node_of(starts), &node_of(ends)};
  const jit::Attributes attributes = jit::SegmentAttributes{axis};
  return wrap(make_node(operands[0]->device(),
                        {jit::NodeKind::segment, op, x.dtype(), shape, operands, attributes}));
}

Scalar identity_of(jit::Op op, DType type) {
  if (op == jit::Op::add || op == jit::Op::multiply) return op == jit::Op::add ? 0 : 1;
  const bool is_least = op == jit::Op::maximum;
  if (type == bool_) return !is_least;
  if (jit::is_float(type)) return is_least ? -HUGE_VAL : HUGE_VAL;
  return is_least ? Scalar(jit::lowest(type)) : Scalar(jit::highest(type));
}

Array join(std::span<const Array> arrays, int axis) {
  if (arrays.size() > most_fused && runtime::Trace::current() == nullptr &&
      node_of(arrays[0]).device().has_values()) {
    Shape shape = arrays[0].shape();
    for (const Array& x : arrays.subspan(1)) shape[axis] += node_of(x).shape()[axis];
    jit::check_shape("concat", shape);
    return assemble(arrays, axis, shape);
  }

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
  const jit::Attributes attributes = jit::ConcatAttributes{axis};
  return wrap(make_node(operands[0]->device(), {.kind = jit::NodeKind::concat,
                                                .type = arrays[0].dtype(),
                                                .shape = shape,
                                                .operands = operands,
                                                .attributes = attributes}));
}

Array gather(const Array& source, std::span<const Array> indices, jit::Extents shape,
             const jit::Attributes& attributes) {
  if (indices.empty())
    return wrap(make_node(jit::NodeKind::view, node_of(source), shape, attributes));
  std::vector<Node*> operands = {&node_of(source)};
  for (const Array& index : indices) operands.push_back(&node_of(index));
  return wrap(make_node(operands[0]->device(), {jit::NodeKind::gather, jit::Op::positive,
                                                source.dtype(), shape, operands, attributes}));
}

// Kernels accumulate only into real numbers of 32 or 64 bits.
Array scatter(jit::Op op, const Array& base, const Array& value, std::span<const Array> indices,
              const jit::Attributes& attributes) {
  const DType type = base.dtype();
  const auto add = [&](const Array& to, const Array& terms) {
    return scatter(op, to, terms, indices, attributes);
  };
  if (op == jit::Op::add && jit::is_complex(type))
    return make_complex(add(real(base), real(value)), add(imag(base), imag(value)));
  // A GPU has no narrow atomics, and halves would round at each term.
  const jit::Target* const target = node_of(base).device().plans_for();
  const bool can_be_narrow = jit::is_integer(type) && (target == nullptr || target->is_simd());
  if (op != jit::Op::positive && itemsize(type) < 4 && !can_be_narrow) {
    const DType wide = jit::is_float(type) ? float32 : int32;
    return astype(add(astype(base, wide), astype(value, wide)), type);
  }
  std::vector<Node*> operands = {&node_of(base), &node_of(value)};
  for (const Array& index : indices) operands.push_back(&node_of(index));
  return wrap(make_node(operands[0]->device(), {jit::NodeKind::scatter, op, type,
                                                operands[0]->shape(), operands, attributes}));
}

Array call_library(jit::Procedure procedure, std::initializer_list<Array> operands, DType type,
                   const Shape& shape, bool option) {
  std::vector<Node*> nodes;
  for (const Array& operand : operands) nodes.push_back(&node_of(operand));
  const jit::Attributes attributes = jit::LibraryAttributes{procedure, option};
  return wrap(make_node(nodes[0]->device(), {jit::NodeKind::library, jit::Op::positive, type, shape,
                                             nodes, attributes}));
}

Array checked_index(const Array& index, std::int64_t extent, int axis, jit::Indexer indexer) {
  if (extent == 0 && index.size() > 0) {
    fail<IndexError>("no index is in range for axis {}, of extent 0", axis);
  }
  const bool narrow = jit::highest(index.dtype()) <= INT32_MAX && extent <= INT32_MAX;
  const Array wide =
      astype(index.dtype() == uint64 ? minimum(index, INT64_MAX) : index, narrow ? int32 : int64);
  return unary(jit::NodeKind::check, jit::Op::positive, wide.dtype(), wide, wide.shape(),
               jit::CheckAttributes{extent, axis, indexer});
}

}  // namespace ingot::dsl
