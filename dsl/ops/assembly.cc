#include "dsl/ops/assembly.h"

#include <vector>

#include "dsl/core/node.h"
#include "dsl/ops/host_copy.h"
#include "runtime/device/budget.h"
#include "runtime/device/transfer.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/observe/counters.h"

namespace ingot::dsl {
namespace {

/// What a view shows all of is evaluated for it, since the next array may be made from that.
void evaluate_part(Node& part) {
  if (part.placement() != nullptr) return;
  NodeRef body(part);
  {
    const std::scoped_lock lock(runtime::graph_lock());
    while (body->placement() == nullptr && body->is_view() &&
           body->operands()[0]->size() == part.size())
      body = NodeRef(*body->operands()[0]);
  }
  runtime::evaluate(*body);
}

void copy_on_host(const Node& whole, Node& part, std::int64_t offset) {
  const runtime::Placement& from = runtime::evaluate(part);
  const runtime::Site site = nearest_site(*from.storage, whole.device());
  const runtime::Site source =
      site.device().is_host() ? site : duplicate(site, from.storage->bytes, whole.device());
  const runtime::Placement& to = *whole.placement();
  const std::int64_t bytes = part.element_bytes();
  dsl::copy_on_host(part.shape(), bytes, to.storage->site.address() + offset * bytes, to.strides,
                    source.address() + from.offset * bytes, from.strides);
  runtime::counters.bytes_written.add(part.bytes());
}

/// An update, which happens in place.
NodeRef with_part(NodeRef whole, Node& part, int axis, std::int64_t start) {
  jit::ViewAttributes view = jit::ViewAttributes::whole(part.rank());
  view.starts[axis] = start;
  Node* const operands[] = {whole.get(), &part};
  whole = Node::pending(part.device(), {jit::NodeKind::scatter, jit::Op::positive, part.type(),
                                        whole->shape(), operands, view});
  runtime::evaluate(*whole);
  return whole;
}

}  // namespace

Array assemble(std::span<const Array> arrays, int axis, const Shape& shape) {
  std::vector<Node*> parts;
  for (const Array& x : arrays) parts.push_back(&node_of(x));
  runtime::Device& device = parts[0]->device();
  const DType type = parts[0]->type();
  const Strides strides = jit::row_major_strides(shape);
  runtime::charge(static_cast<double>(jit::element_count(shape)));
  NodeRef whole = Node::evaluated(
      device, type, shape,
      runtime::Placement::filling(
          device.pool().allocate(jit::element_count(shape) * jit::bytes_of(type)), strides));
  for (std::int64_t start = 0; Node* part : parts) {
    if (part->size() == 0) continue;
    evaluate_part(*part);
    if (device.is_host()) {
      copy_on_host(*whole, *part, start * strides[axis]);
    } else {
      whole = with_part(std::move(whole), *part, axis, start);
    }
    start += part->shape()[axis];
  }
  const jit::Attributes attributes = jit::ConcatAttributes{axis};
  History::note(*whole, {jit::NodeKind::concat, jit::Op::positive, type, shape, parts, attributes});
  return wrap(std::move(whole));
}

}  // namespace ingot::dsl
