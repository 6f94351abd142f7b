// The back ends of this build. The first is the default.
#include "backends/cpu/backend.h"
#include "backends/cuda/backend.h"
#include "backends/opencl/backend.h"
#include "backends/reference/backend.h"
#include "runtime/device/backend.h"

namespace ingot {
namespace {

// This priority comes before the constructors of a program's own globals, which may be arrays.
[[gnu::constructor(101)]] void install() {
  static constexpr const runtime::Backend* all[] = {&cpu::backend, &cuda::backend, &opencl::backend,
                                                    &reference::backend};
  runtime::install_backends(all);
}

}  // namespace
}  // namespace ingot
