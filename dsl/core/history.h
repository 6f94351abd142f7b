// What a function did with its arguments. Nodes let go of their operands once they are evaluated,
// and views of evaluated arrays never have any, so differentiation keeps a record of its own. Its
// references also keep the buffers that it needs from being overwritten.
#pragma once

#include <ingot/array.h>

#include <atomic>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/node.h"

namespace ingot::runtime {
class Trace;
}

namespace ingot::dsl {

/// A node that depends on the arguments. An `input` is an argument, or with an operand a transfer.
struct Step {
  Array result;
  jit::NodeKind kind = jit::NodeKind::input;
  jit::Op op = jit::Op::positive;
  std::vector<std::int64_t> attributes = {};
  std::vector<Array> operands = {};
  /// The step that made each operand, or -1 for a constant.
  std::vector<int> sources = {};
};

/// It records from its construction until `close`, on every thread.
class History {
 public:
  History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History() { close(); }

  /// A new array with the values of `x`, whose uses are recorded.
  Array follow(const Array& x);
  void close();

  // Once it is closed.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  /// The step that made an array, or -1.
  [[nodiscard]] int source_of(const Array& x) const;

  /// Call it on each new node.
  static void note(runtime::Node& node, const runtime::NodeDescription& description) {
    if (open_.load(std::memory_order_relaxed) > 0) record(node, description);
  }
  static bool is_any_open() { return open_.load(std::memory_order_relaxed) > 0; }
  /// Whether a derivative passes through `x`.
  static bool follows(const Array& x) {
    return open_.load(std::memory_order_relaxed) > 0 && is_recorded(x);
  }
  /// Throws if one does, since `caller` is about to lose track of it.
  static void refuse(std::string_view caller, const Array& x);

 private:
  static void record(runtime::Node& node, const runtime::NodeDescription& description);
  static bool is_recorded(const Array& x);
  void add(Step step);

  static inline constinit std::atomic<int> open_ = 0;
  const runtime::Trace* trace_;
  std::vector<Step> steps_;
  std::unordered_map<const runtime::Node*, int> numbers_;
};

/// A new node with the values that `x` has now, which no history knows.
Array detached(const Array& x);

}  // namespace ingot::dsl
