// Flattens the pending graph beneath some nodes into a tape and its arguments.
#pragma once

#include <memory>

#include <span>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/device/undo.h"
#include "runtime/graph/node.h"
#include "runtime/support/graph_lock.h"
#include "runtime/support/pointer_table.h"

namespace ingot::runtime {

/// Walks are recycled with their memory, so one that hits the plan cache allocates nothing.
class Walk {
 public:
  struct Visit {
    Node* node;
    /// Where its record starts on the tape.
    std::size_t record;
    /// The references to it from the nodes walked.
    std::int64_t edges;
  };

  struct Recycle {
    void operator()(Walk* walk) const;
  };
  using Pointer = std::unique_ptr<Walk, Recycle>;
  /// Both this and the destruction of the result need the graph lock.
  static Pointer start();

  /// Records a node and all that it needs.
  jit::NodeId add(Node& root);
  /// Makes a recorded node one of the results.
  void store(jit::NodeId id);
  /// The same for the state of a loop, whose storage gets these `Storage::state_kinds`.
  void store_state(jit::NodeId id, std::uint64_t kinds);
  /// Removes the result at this position.
  void unstore(std::size_t position);
  /// Makes the last node, a scatter, write into `target` through this view.
  void redirect_scatter(Node& target, const jit::ViewAttributes& view,
                        std::span<const jit::NodeId> overlapping);
  /// Counts a reference to the node, which the caller is giving up, as one from inside the walk.
  void give_up(jit::NodeId id) { ++visits_[id].edges; }
  /// Makes the tape write a recorded value to a view of a loan. No node may be added afterwards.
  void assign(const Node& destination, jit::NodeId value);
  /// The same for the memory of a slot. Fresh memory holds nothing yet.
  void assign(jit::NodeId value, const jit::MemoryAttributes& memory, bool is_fresh = false);
  /// Restores the old versions of which it reads much. False if there were any, which makes the
  /// walk stale.
  bool restore_outdated();

  /// Finds where the elements of the other leaves on old versions lie.
  void trace_outdated();
  /// Gives those leaves copies of their elements, and saves what the walk will overwrite. It needs
  /// no lock.
  void make_copies();

  /// Ends the tape.
  void finish();

  // Indexed by `NodeId`. The nodes may be used only until the graph lock is dropped.
  [[nodiscard]] const std::vector<Visit>& visits() const { return visits_; }
  [[nodiscard]] std::span<const std::int64_t> operands(jit::NodeId id) const;
  [[nodiscard]] std::span<const jit::NodeId> result_ids() const { return result_ids_; }
  /// Whether anything outside the walk, a handle or another graph, refers to the node.
  [[nodiscard]] bool is_held(jit::NodeId id) const {
    return visits_[id].node->references() > visits_[id].edges;
  }
  [[nodiscard]] bool is_stored(jit::NodeId id) const {
    return id < std::ssize(stored_) && stored_[id] != 0;
  }

  /// Whether every reference to the storage but `others` ends once the results are published.
  [[nodiscard]] bool is_only_reader(const std::shared_ptr<Storage>& storage,
                                    std::int64_t others) const;

  jit::Tape tape;
  Arguments arguments;
  std::vector<NodeRef> stored_nodes;
  Results results;
  /// For the first so many of them.
  std::vector<std::uint64_t> state_kinds;
  /// The pending scatters whose bases are evaluated.
  std::vector<Node*> updates;
  bool met_claim = false;
  /// See `Storage::was_counted` and `Storage::state_kinds`.
  bool reads_counted = false;
  bool reads_state = false;
  /// If set, it is asked of each leaf whether the tape should have the next scalar in its place.
  std::function<bool(const Node& leaf)> as_scalar;
  /// The leaves whose memory is on another device, and those on snapshots.
  std::vector<Node*> absent;
  std::vector<jit::NodeId> sharing;
  /// The leaves on old versions, whose slots are not yet right. See "runtime/device/undo.h".
  std::vector<jit::NodeId> outdated;
  /// What its update overwrites, if others may still read that.
  std::shared_ptr<Saved> overwritten;

 private:
  struct Recovering {
    int slot;
    std::int64_t first;
    Recovery recovery;
  };
  struct Frame {
    Node* node;
    std::size_t next_operand;
  };
  /// What decides whether another view of a storage shares a slot.
  struct Slot {
    const Node* first;
    int previous_of_storage;
  };

  void enter(Node& node);
  void record(Node& node);
  int slot_for(const Node& leaf);
  /// Of a recorded leaf.
  [[nodiscard]] jit::MemoryAttributes memory_of(jit::NodeId leaf) const;
  /// Adds a record that no live node stands for. It fills in the header's counts.
  void write(jit::RecordHeader header, jit::Extents operands, jit::Extents shape,
             const jit::Attributes& attributes);

  std::vector<Visit> visits_;
  std::vector<Frame> frames_;
  std::vector<jit::NodeId> finished_;
  std::vector<jit::NodeId> result_ids_;
  std::vector<std::uint8_t> stored_;
  std::vector<Slot> slots_;
  jit::NodeId assignments_ = 0;
  PointerTable seen_;
  std::vector<Recovering> recovering_;
  Walk* next_spare_ = nullptr;
};

/// Of a leaf, from the start of its storage.
Footprint footprint_in_storage(const Node& leaf);

/// Evaluates a pending view if it is only a view of a buffer by now. Needs the graph lock.
void settle_view(Node& view);

}  // namespace ingot::runtime
