// The memory of an evaluation that has no plan, and the ways to move elements within it.
#pragma once

#include <cstddef>

#include "backends/cpu/quick/moves.h"
#include "jit/support/shape.h"
#include "runtime/device/immediate.h"

namespace ingot::cpu::quick {

/// Hands out up to `SmallGraph::most_bytes`, and takes them all back at its end.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    if (first_ != nullptr) give_back();
  }

  template <class T = std::byte>
  T* take(std::int64_t count) {
    constexpr std::int64_t line = 64;
    if (first_ == nullptr) borrow();
    return reinterpret_cast<T*>(
        std::exchange(next_, next_ + (count * sizeof(T) + line - 1) / line * line));
  }

 private:
  void borrow();
  void give_back();

  std::byte* first_ = nullptr;
  std::byte* next_ = nullptr;
};

using runtime::Elements;

/// Applies `move` to all the elements of a shape. No two of the destination's may coincide.
void move_all(const Moves& move, int element_bytes, jit::Extents shape, Elements to, Elements from);

}  // namespace ingot::cpu::quick
