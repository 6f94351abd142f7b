// Compiling a kernel with the driver, and launching it.
#pragma once

#include <memory>

#include "backends/opencl/hardware.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::opencl {

/// Where a kernel is built and launched.
struct Destination {
  /// The name by which errors call the device.
  std::string_view device;
  const Hardware& hardware;
  cl_context context;
  cl_command_queue queue;
};

/// If `image` is not null, it receives the driver's binary.
std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel,
                                                 const Destination& where, std::string* image);
std::shared_ptr<runtime::CompiledKernel> load(const jit::Kernel& kernel, const Destination& where,
                                              const std::string& image);

}  // namespace ingot::opencl
