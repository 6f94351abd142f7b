// Compiling a kernel with the driver, and launching it.
#pragma once

#include <memory>

#include "backends/opencl/hardware.h"
#include "runtime/kernel_device.h"

namespace ingot::opencl {

/// `device` is the name by which errors call it. Launches go to `queue`.
std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel, std::string_view device,
                                                 const Hardware& hardware, cl_context context,
                                                 cl_command_queue queue);

}  // namespace ingot::opencl
