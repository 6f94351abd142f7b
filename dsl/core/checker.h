// The checking mode. Each node is evaluated as it is made, and looked through.
//
// The library's own compositions may make a NaN and then drop it, as `sinc` does at 0. So a finding
// travels with the nodes that are made from it, for as long as those hold a value that is not
// finite, and is reported once the user's call has returned one.
#pragma once

#include <ingot/checking.h>

#include <atomic>
#include <span>
#include <string_view>

#include "runtime/graph/node.h"

namespace ingot::dsl {

class Checker {
 public:
  /// Whether this thread is in the mode.
  static bool is_on() { return users_.load(std::memory_order_relaxed) > 0 && is_on_here(); }
  /// The same, and what is made on the device now has values: it is no part of a trace or a dump.
  static bool can_check(const runtime::Device& device);
  /// Returns the setting before.
  static bool exchange(bool enabled);
  /// Ends a scope. With `reports` it throws what was found in a result that lives on.
  static void leave(bool before, bool reports);

  /// Hears of each new node.
  static void note(runtime::Node& node, const runtime::NodeDescription& description);

 private:
  static bool is_on_here();
  static int read_environment();

  /// The threads that are in the mode, and one more if they all start in it.
  static std::atomic<int> users_;
};

/// One call of a function that may be made of many operations.
class CheckedCall {
 public:
  /// The name must outlive it.
  explicit CheckedCall(std::string_view name) : is_judge_(Checker::is_on() && enter(name)) {}
  CheckedCall(const CheckedCall&) = delete;
  CheckedCall& operator=(const CheckedCall&) = delete;
  ~CheckedCall() {
    if (is_judge_) leave();
  }

  /// Whether it is the outermost, and so should `judge` each result.
  [[nodiscard]] bool is_judge() const { return is_judge_; }
  static void judge(runtime::Node& result);

 private:
  static bool enter(std::string_view name);
  static void leave();

  bool is_judge_;
};

}  // namespace ingot::dsl
