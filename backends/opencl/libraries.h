// Library calls on an OpenCL device: products by CLBlast if it is installed, the rest on the host.
#pragma once

#include "backends/opencl/api.h"
#include "runtime/kernel_device.h"

namespace ingot::opencl {

/// Whether CLBlast is there, in words.
std::string library_status();

std::string library_for(jit::Procedure procedure);
std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call,
                                              runtime::Device& device);

}  // namespace ingot::opencl
