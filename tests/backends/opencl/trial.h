// Running a hand-built kernel on the default device.
#pragma once

#include <ingot/ingot.h>

#include <map>
#include <vector>

#include "jit/kernel/value.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::testing {

class Trial : public jit::Builder {
 public:
  explicit Trial(int lanes, DType index_type = int32) : Builder(lanes, index_type) {}

  /// A buffer that starts out as `values`, whose addresses count from element `origin`.
  int input(const Array& values, std::int64_t origin = 0);
  int output(const Array& values, std::int64_t origin = 0, jit::Access access = jit::Access::write);
  /// An output in the memory of an input.
  int in_place(int input);

  jit::Value index(std::int64_t value) { return integer(index_type(), value); }
  jit::RegionId lane_loop(std::int64_t count, jit::RegionId parent = root);
  jit::RegionId loop(std::int64_t count, jit::RegionId parent = root);
  void store(jit::RegionId region, int buffer, jit::Value address, jit::Value value);

  void run(std::int64_t groups = 1);
  /// What a buffer holds now, on the interpreter.
  [[nodiscard]] Array contents(int buffer) const;

 private:
  struct Memory {
    runtime::Ref<runtime::Buffer> buffer;
    DType type;
    std::int64_t origin;
  };

  std::map<int, Memory> memory_;
};

/// The default device, which must run kernels.
runtime::KernelDevice& kernel_device();

}  // namespace ingot::testing
