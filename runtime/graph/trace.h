// Recording a function of placeholders as one tape, to replay with no graph.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <unordered_set>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/graph/host_integers.h"
#include "runtime/graph/node.h"
#include "runtime/support/thread_variable.h"

namespace ingot::runtime {

/// A tape's executable, and where each of its arguments comes from. It pins its code and its
/// constants.
struct Traced {
  struct Source {
    /// The caller's memory of this number, or -1 for a constant.
    int memory;
    /// From that memory's first element; or the constant.
    Site site;
  };
  struct Number {
    /// Which of the tape's scalars, from which of the caller's.
    int scalar;
    int given;
  };

  /// A node that the function captured, and its count of supersessions then.
  struct Capture {
    NodeRef node;
    int supersessions;
  };

  /// Captured borrowed or arena memory, and the copy of it that is a constant of the trace.
  struct Lent {
    NodeRef node;
    Site memory;
    Site copy;
    std::int64_t bytes;

    /// Only the host's memory can be compared, so any other may have.
    [[nodiscard]] bool may_have_changed() const;
  };

  /// Whether what the function captured may have changed.
  [[nodiscard]] bool is_stale() const {
    const auto is_superseded = [](const Capture& each) {
      return each.node->supersessions() != each.supersessions;
    };
    return std::ranges::any_of(captures, is_superseded) ||
           std::ranges::any_of(lent, &Lent::may_have_changed);
  }

  std::shared_ptr<Executable> executable;
  std::vector<Source> inputs;
  std::vector<std::uint64_t> scalars;
  std::vector<Number> numbers;
  std::vector<Capture> captures;
  std::vector<Lent> lent;
  HostIntegers integers;
};

/// While it lives, the thread's graphs are never cut, and those of placeholders cannot be
/// evaluated.
class Trace {
 public:
  /// Only that of a prepared function must be the thread's first. A rehearsal runs one on real
  /// arrays, for the checking mode.
  enum class Purpose : std::uint8_t { prepared, body, rehearsal };

  explicit Trace(Device& device, Purpose purpose = Purpose::prepared);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Every operation asks, and a thread's own variable is slow to reach from a shared library.
  static Trace* current() {
    return open_.load(std::memory_order_relaxed) > 0 ? out_of_line([] { return current_; })
                                                     : nullptr;
  }
  static void refuse_reading() {
    if (current() != nullptr) throw_for_reading(nullptr);
  }
  /// The same, but only if a root depends on a placeholder.
  static void refuse_reading(std::span<Node* const> roots) {
    if (const Node* const found = current() != nullptr ? placeholder_beneath(roots) : nullptr)
      throw_for_reading(found);
  }

  static const Node* placeholder_beneath(std::span<Node* const> roots);

  /// Such a node has no memory for a view to lie in.
  static bool stands_for_number(const Node& node) {
    return current() != nullptr && current()->weak_.contains(&node);
  }

  [[nodiscard]] Purpose purpose() const { return purpose_; }

  /// An array with no values. `origin` tells an error where it is from.
  NodeRef placeholder(Device& device, DType type, jit::Extents shape, jit::Extents strides,
                      std::string origin);
  /// The next of the caller's memories, as an array.
  NodeRef add_memory(DType type, jit::Extents shape, jit::Extents strides);
  /// The next of the caller's numbers, as an array of rank 0 that promotes as a number does.
  NodeRef add_number(DType type);
  void make_weak(Node& node);
  /// For a node that may have been captured, whether or not the results come from it.
  static void note_read(Node& node) {
    if (Trace* const trace = current())
      trace->read_.try_emplace(&node, Traced::Capture{NodeRef(node), node.supersessions()});
  }

  /// From now on, a question about a shape from outside the library sets the flag.
  void watch_shapes(bool& are_read) { shapes_are_read_ = &are_read; }
  static void note_shape_read() {
    for (const Trace* trace = current(); trace != nullptr; trace = trace->outer_) {
      if (trace->shapes_are_read_ != nullptr) *trace->shapes_are_read_ = true;
    }
  }

  /// The arithmetic on the caller's integers, and the term of each node that is part of it.
  HostIntegers integers;
  std::map<const Node*, int> terms;
  /// The nodes on which it has made handles, to tell those from an earlier trace's.
  std::unordered_set<const Node*> handled;

  struct Output {
    NodeRef value;
    Strides strides;
    /// The memories that it may overlap, and one that is the very same view, or -1.
    std::vector<int> overlapping = {};
    int same = -1;
    /// Whether its memory holds nothing yet.
    bool is_fresh = true;
    /// Whether it is the only output, and is a scatter that may write into its base.
    bool overwrites = false;
  };

  using Prepare = std::function<std::shared_ptr<Executable>(const jit::Tape&)>;
  /// Each output is written to one more of the caller's memories.
  Traced finish(const std::vector<Output>& outputs, const Prepare& prepare);

 private:
  [[noreturn]] static void throw_for_reading(const Node* placeholder);
  /// Gives a snapshot its copy, and notes which captured memory that came from.
  void freeze(Storage& snapshot, std::vector<Traced::Lent>& lent) const;

  static inline constinit std::atomic<int> open_ = 0;
  static inline constinit thread_local Trace* current_ = nullptr;
  Device& device_;
  Purpose purpose_;
  Trace* outer_ = current_;
  bool* shapes_are_read_ = nullptr;
  std::map<const Buffer*, std::string> origins_;
  std::vector<NodeRef> memories_;
  std::vector<NodeRef> numbers_;
  std::vector<NodeRef> kept_;
  std::map<const Node*, Traced::Capture> read_;
  std::set<const Node*> weak_;
};

}  // namespace ingot::runtime
