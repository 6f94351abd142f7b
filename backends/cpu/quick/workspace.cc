#include "backends/cpu/quick/workspace.h"

#include <array>
#include <atomic>
#include <new>

#include "backends/cpu/quick/small_graph.h"

namespace ingot::cpu::quick {
namespace {

constexpr std::align_val_t alignment{64};

/// Only the pages that are used take memory.
constinit std::atomic<std::byte*> spare = nullptr;

struct Axis {
  std::int64_t extent;
  std::int64_t to_step;
  std::int64_t from_step;
};

void move_along(const Moves& move, int element_bytes, std::span<const Axis> axes, std::byte* to,
                const std::byte* from) {
  const auto [extent, to_step, from_step] = axes.back();
  if (axes.size() == 1) return move.copy(to, to_step, from, from_step, static_cast<int>(extent));
  if (axes.size() == 2) {
    return move.copy_rows(to, {axes[0].to_step, to_step}, from, {axes[0].from_step, from_step},
                          static_cast<int>(extent), static_cast<int>(axes[0].extent));
  }
  for (std::int64_t k = 0; k < extent; ++k) {
    move_along(move, element_bytes, axes.first(axes.size() - 1), to + k * to_step * element_bytes,
               from + k * from_step * element_bytes);
  }
}

}  // namespace

void Workspace::borrow() {
  first_ = spare.exchange(nullptr, std::memory_order_acquire);
  if (first_ == nullptr)
    first_ = static_cast<std::byte*>(operator new(SmallGraph::most_bytes, alignment));
  next_ = first_;
}

void Workspace::give_back() {
  if (std::byte* const other = spare.exchange(first_, std::memory_order_acq_rel))
    operator delete(other, alignment);
}

void move_all(const Moves& move, int element_bytes, jit::Extents shape, Elements to,
              Elements from) {
  // From the innermost. An axis that runs on from the one inside it joins that.
  std::array<Axis, max_rank + 1> axes;
  std::size_t count = 0;
  std::int64_t dense = 1;
  for (std::size_t k = shape.size(); k-- > 0; dense *= shape[k]) {
    if (shape[k] == 1) continue;
    const Axis axis = {shape[k], to.strides != nullptr ? to.strides[k] : dense,
                       from.strides != nullptr ? from.strides[k] : dense};
    if (Axis* const inner = count > 0 ? &axes[count - 1] : nullptr;
        inner != nullptr && axis.to_step == inner->extent * inner->to_step &&
        axis.from_step == inner->extent * inner->from_step) {
      inner->extent *= axis.extent;
    } else {
      axes[count++] = axis;
    }
  }
  if (count == 0) axes[count++] = {1, 1, 1};
  move_along(move, element_bytes, {axes.data(), count}, to.first, from.first);
}

}  // namespace ingot::cpu::quick
