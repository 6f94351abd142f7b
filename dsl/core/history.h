// What a function did with its arguments. Nodes let go of their operands once they are evaluated,
// and views of evaluated arrays never have any, so differentiation keeps a record of its own. Its
// references also keep the buffers that it needs from being overwritten.
#pragma once

#include <ingot/array.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dsl/core/operation.h"
#include "runtime/graph/node.h"

namespace ingot::runtime {
class Trace;
}

namespace ingot::dsl {

/// A tangent or a cotangent. "dsl/gradient/change.h" explains the mask.
struct Change {
  /// 0 outside the mask.
  Array value;
  /// Of the same shape. Without one the change exists everywhere.
  std::optional<Array> mask = {};
};

struct Step;

/// A cheaper way for a cotangent to reach an array from which a step's operand was made. It passes
/// over the steps in between.
struct Shortcut {
  int operand;
  std::function<Change(const Step& step, const Change& cotangent)> pull_back;
  int source = -1;
};

/// A node that depends on the arguments. An `input` is an argument, or with an operand a transfer.
struct Step {
  Array result;
  jit::NodeKind kind = jit::NodeKind::input;
  jit::Op op = jit::Op::positive;
  jit::Attributes attributes = {};
  std::vector<Array> operands = {};
  /// The step that made each operand, or -1 for a constant.
  std::vector<int> sources = {};
  std::optional<Shortcut> shortcut = {};
  /// The step of an operation has a mere token as its `result`. A step for each real one follows,
  /// with that token as its operand.
  std::shared_ptr<const Operation> operation = {};
  std::vector<Array> results = {};
  /// Which of those this is, or -1.
  int output = -1;

  template <class T>
  [[nodiscard]] const T& as() const {
    return std::get<T>(attributes);
  }
};

/// It records from its construction until `close`, on every thread.
class History {
 public:
  enum class Mode : std::uint8_t { forward, reverse };

  explicit History(Mode mode = Mode::reverse);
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
    if (is_heard()) record(node, description);
  }
  static void note(const std::shared_ptr<const Operation>& operation, const Arrays& operands,
                   const Arrays& results);
  /// A recording hears of nodes as a history does, and so counts here.
  static bool is_any_open() {
    return static_cast<std::uint32_t>(open_.load(std::memory_order_relaxed)) > 0;
  }
  static void count_recording(int change) { open_ += change; }
  /// So does the checker, which is counted in the same word so that it costs nothing when it is
  /// off.
  static bool is_heard() { return open_.load(std::memory_order_relaxed) > 0; }
  static void count_checker(std::int64_t change) { open_ += change << 32; }
  static bool is_differentiating();
  static bool will_pull_back(const Arrays& operands);
  /// Whether a derivative passes through `x`, or may once the body that has it is done again.
  static bool follows(const Array& x) { return is_any_open() && may_follow(x); }
  /// Throws if one does, since `caller` is about to lose track of it.
  static void refuse(std::string_view caller, const Array& x);
  /// Gives the step that made `result` a shortcut to `source`.
  static void add_shortcut(const Array& result, const Array& source, Shortcut shortcut);

 private:
  static void record(runtime::Node& node, const runtime::NodeDescription& description);
  static bool is_recorded(const Array& x);
  static bool may_follow(const Array& x);
  void add(Step step);
  void refuse_preparing() const;

  static inline constinit std::atomic<std::int64_t> open_ = 0;
  Mode mode_;
  const runtime::Trace* trace_;
  std::vector<Step> steps_;
  std::unordered_map<const runtime::Node*, int> numbers_;
};

/// Whether it can have a derivative.
bool is_inexact(const Array& x);

/// A new node with the values that `x` has now, which no history knows.
Array detached(const Array& x);
/// The same, and no recording knows it either.
Array unrecorded(const Array& x);

}  // namespace ingot::dsl
