// Finds the lane loops in which a work-item can take a run of consecutive counts, and so move its
// elements by vector loads and stores.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jit/kernel.h"
#include "jit/lanes.h"

namespace ingot::c {

/// Loads, or stores, that between them touch every element of a stretch of one buffer.
struct Span {
  /// In order of address. There are several for interleaved parts, such as a complex number's.
  std::vector<jit::ValueId> accesses;
  /// The elements in one vector, and the vectors in one run.
  int width = 0;
  int vectors = 0;
};

struct Runs {
  /// The counts in a run.
  int length = 0;
  /// Every store is in one of these. A load that is not stays as it is.
  std::vector<Span> spans;
};

std::optional<Runs> find_runs(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
                              jit::ValueId lane_loop);

}  // namespace ingot::c
