// Library calls on a GPU: NVIDIA's libraries where they are installed, and the rest on the host.
#pragma once

#include <mutex>

#include "backends/cuda/context.h"
#include "backends/cuda/toolkit.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::cuda {

/// See `jit::Target`.
std::string library_for(jit::Procedure procedure);
std::string library_for_call(const jit::LibraryCall& call);
std::vector<DType> tensor_core_types(int architecture);

/// Which of the libraries are there, in words. It loads them.
std::string library_status();

/// What the calls of one device share.
class Libraries {
 public:
  struct Solver {
    SolverHandle handle = nullptr;
    JacobiOptions for_eigh = nullptr;
    JacobiOptions for_svd = nullptr;
  };

  Libraries(runtime::KernelDevice& device, const Context& context)
      : device(device), context(context) {}

  std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call);

  /// Each is made when it is first asked for, and queues its work on the device's stream.
  BlasHandle blas();
  Solver solver();
  SparseHandle sparse();

  runtime::KernelDevice& device;
  const Context& context;
  /// One thread at a time may use a handle or a plan.
  std::mutex mutex;

 private:
  BlasHandle blas_ = nullptr;
  Solver solver_;
  SparseHandle sparse_ = nullptr;
};

}  // namespace ingot::cuda
