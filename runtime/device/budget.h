// Holding one thread to `RunLimits`. Everything is charged before it is done.
#pragma once

#include <ingot/limits.h>

#include <atomic>
#include <unordered_set>

#include "runtime/device/device.h"
#include "runtime/support/thread_variable.h"

namespace ingot::jit {
struct Graph;
}

namespace ingot::runtime {

/// Prices in operations on one element, in rough proportion to the time taken.
inline constexpr double item_work = 10;
inline constexpr double step_work = 100;
inline constexpr double planning_work = 1e4;
inline constexpr double compiling_work = 1e7;

/// While it lives, it is charged for what the thread does. Amounts are doubles, which no product of
/// extents overflows.
class Budget {
 public:
  /// `usage`, which may be null, is set when the budget ends.
  Budget(const RunLimits& limits, RunUsage* usage);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// While no thread has one, this does not even look up the thread's variable.
  static Budget* current() {
    return count_.load(std::memory_order_relaxed) > 0 ? out_of_line([] { return current_; })
                                                      : nullptr;
  }

  /// Each throws a `LimitError` if so much more would pass the limit.
  void require_work(double work) const;
  void require_room(double bytes);
  /// The same for results, which are counted apart: a view may show far more than it holds.
  void require_results(double bytes);
  void spend(double work);

  /// Counts bytes for which there is room, or with a negative number frees them.
  void hold(double bytes) { held_ += bytes; }
  void hold(const Buffer& buffer);
  /// Ignores a buffer that it does not hold, such as an input's.
  void let_go(const Buffer& buffer);

 private:
  static inline constinit std::atomic<int> count_ = 0;
  static inline constinit thread_local Budget* current_ = nullptr;

  double max_bytes_;
  double max_work_;
  RunUsage* usage_;
  Budget* outer_;
  double spent_ = 0;
  double held_ = 0;
  double peak_ = 0;
  std::unordered_set<const Buffer*> buffers_;
};

/// Charges the thread's budget, if it has one, for work that needs these bytes meanwhile.
inline void charge(double work, double bytes = 0) {
  if (Budget* const budget = Budget::current()) {
    budget->require_room(bytes);
    budget->spend(work);
  }
}

/// What one evaluation of a graph takes, as it is written: before fusion, and with every element.
struct Demand {
  Demand(const jit::Graph& graph, bool has_fast_transforms);

  double work = 0;
  /// What a library allocates for itself.
  double scratch_bytes = 0;
};

}  // namespace ingot::runtime
