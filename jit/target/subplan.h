// A step of a plan that runs other plans, as a loop runs its body. The compiler knows only that it
// reads its operands whole and row-major, and fills its result.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace ingot::jit {

/// Tapes name it by its address, so each node and each plan that has it holds it.
class Subplan {
 public:
  struct Memory {
    void* memory;
    std::int64_t byte_offset;
  };

  Subplan() = default;
  Subplan(const Subplan&) = delete;
  Subplan& operator=(const Subplan&) = delete;
  virtual ~Subplan() = default;

  /// `buffers` has the operands and then the result. With `alone` it keeps to the calling thread.
  virtual void run(std::span<const Memory> buffers, bool alone) const = 0;

  void retain() const { ++holders_; }
  void release() const {
    if (--holders_ == 0) delete this;
  }

 private:
  mutable std::atomic<std::int64_t> holders_ = 0;
};

}  // namespace ingot::jit
