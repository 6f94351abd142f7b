#include "backends/cpu/targets.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "backends/cpu/scratch.h"
#include "backends/host/procedures.h"
#include "backends/math/inline.h"
#include "runtime/execute/kernel_device.h"
#include "runtime/support/threads.h"

namespace ingot::cpu {
namespace {

/// The last-level cache that one core can reach. glibc may give the sum over a package's dies.
std::int64_t cache_bytes() {
  std::int64_t kibibytes = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
  const std::int64_t bytes = kibibytes > 0 ? kibibytes << 10 : sysconf(_SC_LEVEL3_CACHE_SIZE);
  return bytes > 0 ? std::min<std::int64_t>(bytes, 64 << 20) : 16 << 20;
}

}  // namespace

jit::Target target_for(Isa isa) {
  return {.name = isa == Isa::neon ? "aarch64" : "x86",
          .vector_bytes = vector_bytes(isa),
          .parallelism = 32,
          .processors = runtime::available_processors(),
          .scratch_bytes = stack_scratch,
          .cache_bytes = cache_bytes(),
          .most_parameters = runtime::most_kernel_arguments,
          .half_conversions = isa != Isa::sse42,
          .block_products = isa != Isa::neon,
          .expand_math = isa != Isa::sse42 ? math::expand_math : nullptr,
          .library_for = host::library_for};
}

}  // namespace ingot::cpu
