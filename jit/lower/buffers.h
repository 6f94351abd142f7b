// A kernel's reads and writes of stored nodes.
#pragma once

#include <array>
#include <map>
#include <tuple>

#include "jit/lower/loop_nest.h"

namespace ingot::jit {

/// An element: one value, or the two parts of a complex number.
using Parts = std::array<Value, 2>;

class Buffers {
 public:
  Buffers(const Fused& fused, Builder& builder, Addressing& addressing, int lanes, bool stream);

  /// From here on, reads that cross the nest's tile pass through scratch.
  void begin_tiles(const Nest& nest, const LoopNest& loops);
  /// From here on, no read leaves the region that defines `zero`. A strip has only some rows.
  void confine_loads(Value zero) { zero_ = zero; }

  /// Between these two, a scatter adds into bins in the group's scratch. The second adds the bins
  /// to the node.
  void open_bins(NodeId id, const LoopNest& loops);
  void close_bins(NodeId id, const LoopNest& loops);

  Parts load(NodeId id, const Tuple& index);
  /// With another op than `positive`, it combines the element with the one that is there.
  void store(RegionId region, NodeId id, const Tuple& index, const Parts& element,
             Op op = Op::positive);
  /// Reports that a check found `index` out of range, if `bad`.
  void report(Value bad, Value index, Value tag);
  /// Has the lane loop that computes `value` keep it, and returns it at `position` of a later pass
  /// over the same row. Null if there is no room.
  Value keep_row(Value value, Size extent, Value position);

  int buffer(NodeId id, Access access);
  /// Counts parts, so a complex element takes two.
  Index address(NodeId id, const Tuple& index);
  /// The plan's slot behind a buffer of the builder.
  [[nodiscard]] int slot(int buffer) const { return slots_.at(buffer); }

 private:
  /// A new scratch buffer, or -1 if there is no room.
  int scratch(DType type, std::int64_t size);
  RegionId loop_over_bins(NodeId id, const LoopNest& loops);
  bool crosses_tile(Index address) const;
  Value load_part(int buffer, DType type, Index address);
  Value load_through_tile(int buffer, DType type, Index address);

  const Fused& fused_;
  IndexAlgebra& algebra_;
  Builder& builder_;
  Addressing& addressing_;
  int lanes_;
  bool stream_;
  Value zero_;
  std::map<std::tuple<int, DType, Access>, int> buffers_;
  std::map<int, int> slots_;

  int fault_buffer_ = -1;
  int bins_ = -1;
  std::map<ValueId, int> kept_rows_;

  const Nest* nest_ = nullptr;
  const LoopNest* loops_ = nullptr;
  std::int64_t scratch_left_;
  std::map<std::pair<int, Index>, Value> tiled_;
};

}  // namespace ingot::jit
