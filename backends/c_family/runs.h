// Finds how a work-item can take several counts of a lane loop at once, so that it has several
// loads under way. It takes a run of consecutive counts if it can then move its elements as
// vectors, and otherwise a batch of its usual counts, whose writes wait until all have been read.
#pragma once

#include <span>
#include <vector>

#include "jit/kernel/kernel.h"
#include "jit/kernel/lanes.h"

namespace ingot::c_family {

inline constexpr int batch_length = 4;

/// Loads, or stores, that between them touch every element of a stretch of one buffer.
struct Span {
  /// In order of address. There are several for interleaved parts, such as a complex number's.
  std::vector<jit::ValueId> accesses;
  /// The elements in one vector, and the vectors in one run.
  int width = 0;
  int vectors = 0;
};

struct Runs {
  /// The counts in a run. It is 1 in a loop whose lanes work together. A loop that prescribes its
  /// runs may have them with no spans.
  int length = 1;
  /// If there are any, every store is in one. A load that is not stays as it is.
  std::vector<Span> spans = {};
  /// Whether the runs may start where the memory is aligned. If a loop carries values, they must
  /// start with its first count, so that no result depends on an address.
  bool may_skip = false;
  /// With no spans: the writes to hold back, if the loop is worth taking in batches.
  std::vector<jit::ValueId> batched = {};
};

Runs find_runs(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
               jit::ValueId lane_loop);

}  // namespace ingot::c_family
