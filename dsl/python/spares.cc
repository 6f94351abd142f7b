#include "dsl/python/spares.h"

#include <cstring>

#include "dsl/python/local.h"
#include "runtime/observe/counters.h"

namespace ingot::python {
namespace {

struct Spares {
  std::array<dsl::NodeRef, 8> nodes;
  /// The one to give up next.
  std::size_t oldest = 0;
};

Spares& spares() {
  static auto* const all = new Spares;
  return *all;
}

/// Of a node in private memory: whether it is just as `stored` would make it.
bool is_as_new(const dsl::Node& node) {
  const runtime::Placement& placement = *node.placement();
  const runtime::Storage& storage = *placement.storage;
  return storage.bytes == node.bytes() && !placement.is_view && storage.state_kinds == 0 &&
         !storage.was_counted && storage.site.buffer->origin() == BufferOrigin::allocated &&
         jit::is_row_major(node.shape(), placement.strides);
}

}  // namespace

void offer_spare(Array& value) {
  if (detail::Access::is_marked(value)) return;
  dsl::Node& node = dsl::node_of(value);
  if (node.kind() != jit::NodeKind::input || node.size() > most_on_the_spot ||
      node.device().immediate() == nullptr || dsl::private_memory(node) == nullptr ||
      !is_as_new(node) || !dsl::may_act_at_once() || node.device().pool().has_limit())
    return;
  auto& [nodes, oldest] = spares();
  auto* place = std::ranges::find(nodes, nullptr, &dsl::NodeRef::get);
  if (place == nodes.end()) place = &nodes[oldest++ % nodes.size()];
  // Freeing a buffer may call the application's allocator, and so come back here.
  const dsl::NodeRef given_up = std::exchange(*place, detail::Access::unwrap(std::move(value)));
}

Array stored(runtime::Device& device, DType type, jit::Extents shape, const void* elements) {
  const std::int64_t bytes = jit::element_count(shape) * jit::bytes_of(type);
  runtime::counters.bytes_written.add(bytes);
  for (dsl::NodeRef& node : spares().nodes) {
    if (node.get() == nullptr || node->type() != type || &node->device() != &device ||
        !is_same_shape(node->shape(), shape))
      continue;
    std::memcpy(node->placement()->storage->site.address(), elements, bytes);
    return dsl::wrap(std::exchange(node, {}));
  }
  runtime::Ref<runtime::Buffer> buffer = device.pool().allocate(bytes);
  std::memcpy(buffer->memory(), elements, bytes);
  return dsl::wrap(dsl::Node::evaluated(
      device, type, shape,
      runtime::Placement::filling(std::move(buffer), jit::row_major_strides(shape))));
}

void drop_spares() { std::ignore = std::exchange(spares(), {}); }

}  // namespace ingot::python
