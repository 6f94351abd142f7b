// Recording a function of placeholders as one tape, to replay with no graph.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <unordered_set>
#include <vector>

#include "runtime/device.h"
#include "runtime/host_integers.h"
#include "runtime/node.h"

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
  explicit Trace(Device& device);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Every operation asks, and a thread's own variable is slow to reach from a shared library.
  static Trace* current() { return open_.load(std::memory_order_relaxed) > 0 ? current_ : nullptr; }
  static void refuse_reading() {
    if (current_ != nullptr) throw_for_reading();
  }
  /// The same, but only if a root depends on a placeholder.
  static void refuse_reading(std::span<Node* const> roots) {
    if (current_ != nullptr && reaches_placeholder(roots)) throw_for_reading();
  }

  /// Such a node has no memory for a view to lie in.
  static bool stands_for_number(const Node& node) {
    return current_ != nullptr && current_->weak_.contains(&node);
  }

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
  };

  /// Each output is written to one more of the caller's memories.
  Traced finish(const std::vector<Output>& outputs);

 private:
  [[noreturn]] static void throw_for_reading();
  static bool reaches_placeholder(std::span<Node* const> roots);
  /// Gives a snapshot its copy, and notes which captured memory that came from.
  void freeze(Storage& snapshot, std::vector<Traced::Lent>& lent) const;

  static inline constinit std::atomic<int> open_ = 0;
  static inline constinit thread_local Trace* current_ = nullptr;
  Device& device_;
  std::vector<NodeRef> memories_;
  std::vector<NodeRef> numbers_;
  std::vector<NodeRef> kept_;
  std::map<const Node*, Traced::Capture> read_;
  std::set<const Node*> weak_;
};

}  // namespace ingot::runtime
