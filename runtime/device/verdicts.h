// The outcomes of index checks that a device has queued, so that the host waits for one only when
// it reads a value that depends on it.
//
//   a = x[i]      the kernel reports to cell 0      a has verdict 0
//   b = a * 2     no check                          b shares verdict 0
//   c = b[j]      the kernel reports to cell 1      c has verdict 2, which joins 0 and 1
//   read b        one copy fetches the cells        0 is settled, and its cell is free again
//
// A cell that reports nothing is still zero, so it serves the next run with no copy.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/device/device.h"

namespace ingot::runtime {

/// See `jit::describe_faults`.
using FaultTexts = std::map<std::int64_t, std::string>;

/// What kernels leave in their fault buffer.
struct Fault {
  std::int64_t index = 0;
  std::int64_t tag = 0;

  /// The message of its `IndexError`, or nothing if every index was in range.
  [[nodiscard]] std::string describe(const FaultTexts& texts) const;
};

class Verdicts;

/// Whether all the indices that a value came from were in range.
class Verdict {
 public:
  explicit Verdict(Verdicts& owner) : owner_(owner) {}

  /// Waits until that is known, and throws an `IndexError` if they were not.
  void enforce() const;

 private:
  friend class Verdicts;

  [[nodiscard]] bool is_settled() const { return settled_.load(std::memory_order_acquire); }

  Verdicts& owner_;
  std::atomic<bool> settled_ = false;
  std::string error_;
  Moment moment_ = 0;
  /// Until it is settled it has either a cell or earlier verdicts.
  int cell_ = -1;
  std::shared_ptr<const FaultTexts> texts_;
  std::vector<std::shared_ptr<const Verdict>> causes_;
};

/// Those of one device. Any number of threads may use it.
class Verdicts {
 public:
  explicit Verdicts(Device& device) : device_(device) {}

  /// A fault buffer that is zero, for one run.
  class Cell {
   public:
    explicit Cell(Verdicts& owner);
    Cell(const Cell&) = delete;
    Cell& operator=(const Cell&) = delete;
    ~Cell();

    [[nodiscard]] BufferArgument place() const;
    /// Gives the cell up, once every kernel that reports to it is queued.
    std::shared_ptr<const Verdict> submit(std::shared_ptr<const FaultTexts> texts);

   private:
    Verdicts& owner_;
    int number_ = -1;
  };

  /// Settles the older half if too many are open. That bounds both their memory and the length of
  /// their chains, and leaves the device the newer half to work on.
  void make_room();
  /// A verdict that fails if any of these does, or null if none can. It never waits.
  std::shared_ptr<const Verdict> join(std::vector<std::shared_ptr<const Verdict>> causes);

 private:
  friend class Verdict;

  static constexpr int most_open = 1024;

  void allocate_cells();
  [[nodiscard]] Site site_of(int cell);
  int take_cell();
  void add(const std::shared_ptr<Verdict>& verdict);
  /// Settles it, and all that were queued no later.
  void settle(const Verdict& verdict);

  Device& device_;
  std::once_flag allocated_;
  void* cells_ = nullptr;
  BriefMutex mutex_;
  std::vector<int> clean_;
  /// Free cells that may not be zero.
  std::vector<int> dirty_;
  /// Those not yet settled, each after its causes.
  std::deque<std::shared_ptr<Verdict>> open_;
};

}  // namespace ingot::runtime
