// The back ends of this build. The first is the default.
#include "backends/cpu/backend.h"
#include "backends/cuda/backend.h"
#include "backends/opencl/backend.h"
#include "backends/reference/backend.h"
#include "runtime/backend.h"

namespace ingot::runtime {

std::span<const Backend* const> backends() {
  static constexpr const Backend* all[] = {&cpu::backend, &cuda::backend, &opencl::backend,
                                           &reference::backend};
  return all;
}

}  // namespace ingot::runtime
