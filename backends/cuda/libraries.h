// Library calls on a GPU: cuBLAS and cuFFT where they are installed, and the rest on the host.
#pragma once

#include <mutex>

#include "backends/cuda/context.h"
#include "backends/cuda/toolkit.h"
#include "runtime/kernel_device.h"

namespace ingot::cuda {

std::string library_for(jit::Procedure procedure);

class Libraries {
 public:
  Libraries(runtime::Device& device, const Context& context) : device_(device), context_(context) {}

  std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call);

 private:
  class Operand;
  class Product;
  class Transform;

  runtime::Device& device_;
  const Context& context_;
  /// One thread at a time may use a handle or a plan.
  std::mutex mutex_;
  BlasHandle blas_ = nullptr;
};

}  // namespace ingot::cuda
