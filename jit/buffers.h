// A kernel's reads and writes of stored nodes.
#pragma once

#include <array>
#include <map>
#include <tuple>

#include "jit/loop_nest.h"

namespace ingot::jit {

/// An element: one value, or the two parts of a complex number.
using Parts = std::array<Value, 2>;

class Buffers {
 public:
  Buffers(const Fused& fused, Builder& builder, Addressing& addressing, bool stream);

  /// From here on, reads that cross the nest's tile pass through scratch.
  void stage_tiles(const Nest& nest, const LoopNest& loops, int lanes);

  Parts load(NodeId id, const Tuple& index);
  void store(RegionId region, NodeId id, const Tuple& index, const Parts& element);

  /// The plan's slot behind a buffer of the builder.
  [[nodiscard]] int slot(int buffer) const { return slots_.at(buffer); }

 private:
  int buffer(NodeId id, Access access);
  /// Counts parts, so a complex element takes two.
  Index address(NodeId id, const Tuple& index);
  Value load_part(int buffer, DType type, Index address);
  Value load_staged(int buffer, DType type, Index address);

  const Fused& fused_;
  IndexAlgebra& algebra_;
  Builder& builder_;
  Addressing& addressing_;
  bool stream_;
  std::map<std::tuple<int, DType, Access>, int> buffers_;
  std::map<int, int> slots_;

  const Nest* nest_ = nullptr;
  const LoopNest* loops_ = nullptr;
  int lanes_ = 1;
  std::int64_t scratch_left_;
  std::map<std::pair<int, Index>, Value> staged_;
};

}  // namespace ingot::jit
