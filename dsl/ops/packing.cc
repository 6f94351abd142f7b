#include "dsl/ops/packing.h"

#include <ingot/creation.h>
#include <ingot/views.h>

#include <mutex>

#include "dsl/core/node.h"
#include "jit/support/shape.h"
#include "runtime/device/budget.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/support/graph_lock.h"

namespace ingot::dsl {
namespace {

/// A step of training may use its weights twice, and then replaces them.
constexpr int least_requests = 3;

bool describes(const runtime::Packed* packed, const Node& node) {
  return packed != nullptr && packed->offset == node.placement()->offset &&
         packed->type == node.type() && packed->shape == Shape(node.shape()) &&
         packed->strides == node.placement()->strides;
}

}  // namespace

std::optional<Array> packed_once(const Array& view) {
  Node& node = node_of(view);
  const runtime::Placement* const placement = node.placement();
  const bool is_traced = runtime::Trace::current() != nullptr;
  if (placement == nullptr || jit::is_row_major(node.shape(), placement->strides) ||
      History::follows(view) || !node.device().has_values() ||
      runtime::Budget::current() != nullptr ||
      (is_traced && runtime::Trace::placeholder_beneath(std::array{&node}) != nullptr))
    return std::nullopt;

  runtime::Storage& storage = *placement->storage;
  std::unique_lock lock(runtime::graph_lock());
  if (storage.guarded || storage.snapshot != nullptr || storage.undo != nullptr)
    return std::nullopt;
  if (!describes(storage.packed.get(), node)) {
    storage.packed = std::make_unique<runtime::Packed>(
        runtime::Packed{placement->offset, node.type(), node.shape(), placement->strides});
  }
  runtime::Packed& known = *storage.packed;
  if (const auto site = known.copy ? known.copy->find(node.device()) : std::nullopt) {
    lock.unlock();
    return wrap(Node::evaluated(node.device(), node.type(), node.shape(),
                                {std::make_shared<runtime::Storage>(*site, node.bytes()), 0,
                                 jit::row_major_strides(node.shape())}));
  }
  if (++known.requests < least_requests && !is_traced) return std::nullopt;
  known.requests = 0;
  lock.unlock();

  Array copy;
  try {
    copy = ingot::copy(view);
    runtime::evaluate(node_of(copy));
  } catch (const MemoryError&) {
    return std::nullopt;
  }
  lock.lock();
  if (describes(storage.packed.get(), node))
    storage.packed->copy =
        std::make_shared<runtime::Mirrors>(node_of(copy).placement()->storage->site);
  return copy;
}

}  // namespace ingot::dsl
