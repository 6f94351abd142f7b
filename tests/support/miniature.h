// Small arrays on the paths of large ones: split, jammed, streamed, prefetched and in strips.
#pragma once

#include <cstdint>

#include "jit/target/target.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::testing {

/// While it lives, the default device plans with a tiny grain and cache, which the seed chooses.
class Miniature {
 public:
  explicit Miniature(std::uint64_t seed);
  Miniature(const Miniature&) = delete;
  Miniature& operator=(const Miniature&) = delete;
  ~Miniature() { device_.retarget(usual_); }

 private:
  runtime::KernelDevice& device_;
  jit::Target usual_;
};

}  // namespace ingot::testing
