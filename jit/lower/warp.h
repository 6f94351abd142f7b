// Follows a GPU's first warps through the first steps of each loop of a kernel, to see where their
// accesses fall. Addresses are worked out from the launch's own arguments, so divisions and clamps
// hide nothing. A loaded index is taken to be arbitrary.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "jit/kernel/builder.h"

namespace ingot::jit {

/// The units in which a GPU's cache is looked up, and in which it is filled.
inline constexpr int line_bytes = 128;
inline constexpr int sector_bytes = 32;

/// What one instruction of a warp touches.
struct WarpAccess {
  /// The offset in bytes, for each lane that takes part.
  std::vector<std::int64_t> offsets;

  /// How many aligned pieces of this size they fall in.
  [[nodiscard]] int pieces(int bytes) const;
  /// The most words that lie in one bank of shared memory, and so must take turns.
  [[nodiscard]] int bank_turns() const;
};

/// For each load, store and accumulation, the first time that the first warp comes to it. Groups of
/// fewer lanes than a warp share it.
std::map<ValueId, WarpAccess> follow_warp(const Kernel& kernel,
                                          std::span<const Argument> arguments);

/// How well the first group uses memory, for a plan. It leaves out addresses that depend on data.
std::string describe_accesses(const Kernel& kernel, std::span<const Argument> arguments);

}  // namespace ingot::jit
