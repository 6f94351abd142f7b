#include "tests/support/miniature.h"

#include <array>

namespace ingot::testing {

Miniature::Miniature(std::uint64_t seed)
    : device_(dynamic_cast<runtime::KernelDevice&>(runtime::Device::of(default_device()))),
      usual_(device_.target()) {
  jit::Target small = usual_;
  small.grain = std::array{8, 32, 256}[seed % 3];
  // The smallest streams nearly every result, and the largest leaves room for strips.
  if (small.cache_bytes > 0) small.cache_bytes = std::array{64, 64, 4096, 65536, 65536}[seed % 5];
  device_.retarget(small);
}

}  // namespace ingot::testing
