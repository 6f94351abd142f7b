// Library calls on the host, and on the memory of a device that has no library of its own.
#pragma once

#include <memory>
#include <string>

#include "jit/target/library.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::host {

/// See `jit::Target::library_for`.
std::string library_for(jit::Procedure procedure);
/// The same for a call that copies to the host and back.
std::string through_host(jit::Procedure procedure);
/// The same for a GPU, which does that only where it must. It leaves products, sorts and transforms
/// to kernels.
std::string staged_library_for(jit::Procedure procedure);

/// A launch's buffers are the operands and then the result.
std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call);
std::shared_ptr<runtime::CompiledKernel> bind_staged(const jit::LibraryCall& call,
                                                     runtime::Device& device);

}  // namespace ingot::host
