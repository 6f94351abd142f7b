// Reads and writes that are too small to be worth recording. They are done on the spot, and give
// what the graph would have.
//
// Whatever may evaluate comes first, in `settle`. The rest never does, so an interpreter's other
// threads cannot come between its look at an array and its write.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <optional>
#include <span>

#include "dsl/core/node.h"
#include "dsl/ops/fast_math.h"
#include "jit/support/shape.h"
#include "runtime/device/budget.h"
#include "runtime/device/compile_mode.h"

namespace ingot::dsl {

/// A larger value is better computed straight into its place.
inline constexpr std::int64_t most_written_at_once = 1 << 12;

/// Whether anything may be done on the spot, as things stand.
inline bool may_act_at_once() {
  return runtime::Trace::current() == nullptr && !History::is_heard() &&
         runtime::Budget::current() == nullptr && !is_fast_math &&
         runtime::compile_mode_in_force() != CompileMode::wait;
}
/// The same with this array.
inline bool acts_at_once(const Array& x) {
  return may_act_at_once() && node_of(x).device().immediate() != nullptr;
}

/// Where an evaluated node's first element is, if that is plain memory of its device. It needs the
/// graph lock, or the only reference to the storage.
inline std::byte* plain_memory(const Node& node) {
  const runtime::Storage& storage = *node.placement()->storage;
  const bool is_plain =
      storage.undo == nullptr && !storage.guarded && &storage.site.device() == &node.device();
  return is_plain ? storage.site.address() + node.placement()->offset * node.element_bytes()
                  : nullptr;
}

/// The same, if nothing but the node's one handle can see it.
inline std::byte* private_memory(const Node& node) {
  const runtime::Placement* const placement = node.placement();
  if (placement == nullptr || node.references() > 1 || placement->storage.use_count() > 1)
    return nullptr;
  std::atomic_thread_fence(std::memory_order_acquire);
  const runtime::Storage& storage = *placement->storage;
  const bool is_private = storage.mirrors == nullptr && storage.packed == nullptr &&
                          storage.snapshot == nullptr && storage.site.buffer->references() == 1 &&
                          (jit::is_row_major(node.shape(), placement->strides) ||
                           runtime::has_distinct_elements(node.shape(), placement->strides));
  return is_private ? plain_memory(node) : nullptr;
}

/// Runs an update that is pending, as the next one would. It says whether `x` is then evaluated.
bool settle(const Array& x);
/// The value of an update of `x`, in its type and this shape, as a number or evaluated. Nothing if
/// it has no elements, or too many.
std::optional<Array> settle(const Array& x, const Operand& value, const Shape& shape);

/// Some of an evaluated array's elements, by its own strides, from its first element.
struct Part {
  jit::Extents shape;
  jit::Extents strides;
  std::int64_t offset;
};

/// Writes a settled value. It does nothing, and says so, unless the handle alone can see the
/// elements.
bool write_at_once(Array& x, const Part& part, const Array& value);

/// All the steps of `x[indices] = value`, for a handle that no other thread uses.
bool set_at_once(Array& x, std::span<const Index> indices, const Operand& value);

}  // namespace ingot::dsl
