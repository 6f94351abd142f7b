#include "dsl/ops/packing.h"

#include <ingot/creation.h>
#include <ingot/views.h>

#include <mutex>

#include "dsl/core/node.h"
#include "jit/kernel/block_product.h"
#include "jit/passes/contractions.h"
#include "jit/support/shape.h"
#include "runtime/device/budget.h"
#include "runtime/device/host_memory.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/observe/counters.h"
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

/// A copy that was soon dropped for want of memory would only be made again. Without a limit,
/// arrays may have half of the machine's memory.
bool has_room_to_spare(const Node& node) {
  constexpr std::int64_t margin = 4;
  const auto machine = static_cast<std::int64_t>(runtime::host_memory_bytes());
  return margin * node.bytes() <= node.device().pool().room() &&
         (!node.device().is_host() ||
          runtime::counters.live_bytes.get() + node.bytes() <= machine / 2);
}

std::int64_t panel_width(const Node& node) {
  return jit::panel_bytes(node.device().plans_for()->vector_bytes) / node.element_bytes();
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
  if (!has_room_to_spare(node)) return std::nullopt;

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

// With many rows, or a factor that nearly fits the first cache, there is little copying to save.
bool suits_panels(const Array& weights, std::int64_t rows) {
  constexpr std::int64_t most_rows = 256;
  constexpr std::int64_t least_bytes = 128 << 10;
  const Node& node = node_of(weights);
  const jit::Target* const target = node.device().plans_for();
  if (node.bytes() < least_bytes || node.placement() == nullptr || node.is_guarded() ||
      node.rank() == max_rank || rows > most_rows ||
      (node.type() != float32 && node.type() != float64) || target == nullptr ||
      !target->block_products)
    return false;
  const std::int64_t columns = node.shape().back();
  return columns % panel_width(node) == 0 && columns >= jit::least_panels * panel_width(node) &&
         jit::ProductSize{rows, columns, node.size() / columns}.suits_tiles(node.type(), *target);
}

std::optional<Array> in_panels(const Array& weights) {
  Shape shape = node_of(weights).shape();
  const std::int64_t columns = shape[-1];
  const std::int64_t width = panel_width(node_of(weights));
  shape[-1] = columns / width;
  shape.push_back(width);
  const std::optional<Array> panels = packed_once(moveaxis(reshape(weights, shape), -2, 0));
  if (!panels) return std::nullopt;
  return reshape(moveaxis(*panels, 0, -2), {-1, columns});
}

}  // namespace ingot::dsl
