// The memory of one launch of a factorisation. It all comes from the pool, and may go back while
// the work is still queued.
#pragma once

#include <algorithm>
#include <optional>

#include "backends/cuda/families.h"

namespace ingot::cuda {

/// Device memory with an equal part for each matrix.
struct Area {
  void* memory = nullptr;
  std::uint64_t step = 0;

  void* operator[](std::int64_t problem) const {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory) + problem * step);
  }
  operator runtime::BufferArgument() const { return {memory, 0}; }
};

/// A routine's work area, and its size in elements.
struct Work {
  void* area;
  int size;
};

class SolverRun {
 public:
  SolverRun(Libraries& owner, const jit::LibraryCall& call,
            std::span<const runtime::BufferArgument> buffers);

  [[nodiscard]] runtime::BufferArgument operand(int k) const { return buffers_[k]; }
  [[nodiscard]] runtime::BufferArgument result() const { return buffers_.back(); }

  /// For a dense window whose first axis counts the matrices.
  Area allocate(const jit::Window& window);
  Area allocate_zeros(const jit::Window& window);

  /// It replaces the last one.
  Work work(int size);
  /// Of the size that `query` gives for these arguments.
  template <class Query>
  Work work(const Typed<Query>& query, auto... arguments) {
    int size = 0;
    check_solver(query[type_](handle_, arguments..., &size));
    return work(size);
  }

  /// Calls `visit(first, count)` for batches that fit the routines' grids and 32-bit work areas.
  void for_each_batch(auto visit) const {
    constexpr std::int64_t most = 1 << 14;
    for (std::int64_t first = 0; first < count_; first += most)
      visit(first, static_cast<int>(std::min(most, count_ - first)));
  }

  /// An int32 for each matrix, at first 0: what a routine says of it, and what `screens` does.
  Area statuses;
  Area not_finite;
  /// For a routine that fails only on a wrong argument.
  [[nodiscard]] void* spare_status() const { return not_finite[count_]; }

  struct Failure {
    std::int64_t problem;
    /// 0 if the matrix is not finite.
    int status;
  };
  /// Waits for the device.
  [[nodiscard]] std::optional<Failure> first_failure() const;

 private:
  Libraries& owner_;
  SolverHandle handle_;
  std::span<const runtime::BufferArgument> buffers_;
  DType type_;
  std::int64_t count_;
  /// The first holds `statuses` and `not_finite`.
  std::vector<runtime::Ref<runtime::Buffer>> areas_;
  runtime::Ref<runtime::Buffer> work_;
};

}  // namespace ingot::cuda
