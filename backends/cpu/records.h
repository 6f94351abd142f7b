// Loads of neighbouring fields, where each lane has a record of its own and the records lie too far
// apart to move as one span. Each lane loads 16 bytes at once, and the square is transposed.
#pragma once

#include <map>
#include <vector>

#include "backends/cpu/lane_values.h"

namespace ingot::cpu {

class Records {
 public:
  Records(Ir& ir, const jit::Kernel& kernel, LaneValues& values)
      : ir_(ir), kernel_(kernel), values_(values) {}

  /// Finds the runs among the loads of one region that no span has taken.
  void find(std::vector<jit::ValueId> loads);
  /// All the lanes of a load from `buffer`, or null if it is in no run or the step is partial.
  Llvm load(jit::ValueId id, Llvm buffer);

 private:
  struct Run {
    std::vector<jit::ValueId> members;  ///< By displacement.
    /// While it is being emitted: the members so far, and each one's lanes.
    std::size_t emitted = 0;
    std::vector<Llvm> fields = {};
  };

  std::vector<Llvm> load_fields(const Run& run, Llvm buffer);

  Ir& ir_;
  const jit::Kernel& kernel_;
  LaneValues& values_;
  std::vector<Run> runs_;
  std::map<jit::ValueId, std::size_t> run_numbers_;
};

}  // namespace ingot::cpu
