// Library calls on an OpenCL device: products by CLBlast if it is installed, and the host's
// libraries for whatever is not generated.
#pragma once

#include "backends/opencl/api.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::opencl {

/// Whether CLBlast is there, in words.
std::string library_status();

std::string library_for(jit::Procedure procedure);
/// For a processor. It reaches the host's memory cheaply, and the host's libraries are much the
/// faster there.
std::string library_on_host(jit::Procedure procedure);

/// `on_host` says which of those two the device's target has.
std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call, runtime::Device& device,
                                              bool on_host);

}  // namespace ingot::opencl
