// Recording a function of placeholders as one tape, to replay with no graph.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>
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

  /// Whether a handle that the function may have captured has been given another value.
  [[nodiscard]] bool is_stale() const {
    return std::ranges::any_of(captures, [](const Capture& each) {
      return each.node->supersessions() != each.supersessions;
    });
  }

  std::shared_ptr<Executable> executable;
  std::vector<Source> inputs;
  std::vector<std::uint64_t> scalars;
  std::vector<Number> numbers;
  std::vector<Capture> captures;
  HostIntegers integers;
};

/// While it lives, the thread's graphs are never cut, and those of placeholders cannot be
/// evaluated.
class Trace {
 public:
  explicit Trace(Device& device);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { current_ = nullptr; }

  static Trace* current() { return current_; }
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
  /// For a node that is read but may not be among the results' sources: the base of a view.
  static void note_read(Node& node) {
    if (current_ != nullptr) current_->read_.emplace(&node, node);
  }

  /// The arithmetic on the caller's integers, and the term of each node that is part of it.
  HostIntegers integers;
  std::map<const Node*, int> terms;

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

  static inline constinit thread_local Trace* current_ = nullptr;
  Device& device_;
  std::vector<NodeRef> memories_;
  std::vector<NodeRef> numbers_;
  std::vector<NodeRef> kept_;
  std::map<const Node*, NodeRef> read_;
  std::set<const Node*> weak_;
};

}  // namespace ingot::runtime
