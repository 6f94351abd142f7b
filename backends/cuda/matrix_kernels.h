// The kernels around cuSOLVER's calls, which work in place on column-major matrices.
#pragma once

#include <initializer_list>

#include "jit/kernel/builder.h"
#include "jit/target/library.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::cuda {

/// A compiled kernel, with the shapes that it was built for.
class MatrixKernel {
 public:
  /// `body` makes the effects for one of `items`, in the region that defines its number.
  MatrixKernel(runtime::KernelDevice& device, std::string summary, std::int64_t items,
               const std::function<void(jit::Builder&, jit::Value item)>& body);

  /// The buffers are in the order in which `body` declared them.
  void operator()(std::initializer_list<runtime::BufferArgument> buffers,
                  std::initializer_list<std::uint64_t> scalars = {}) const;

 private:
  std::shared_ptr<runtime::CompiledKernel> compiled_;
  std::vector<jit::Argument> arguments_;
  std::vector<int> buffers_;
  std::int64_t groups_;
};

struct CopyOptions {
  /// Zeros replace the rest. The diagonal of `lower` is real, as a Hermitian matrix's is.
  enum class Part : std::uint8_t { whole, lower, upper } part = Part::whole;
  bool conjugates = false;
  /// Zeros replace NaNs and infinities too, and a third buffer, of int32, gets a 1 for each matrix
  /// that had one. It needs a spare element at its end.
  bool screens = false;
};

/// Copies matrices from its first buffer to its second. Real numbers may become complex.
MatrixKernel matrix_copy(runtime::KernelDevice& device, const jit::Window& from,
                         const jit::Window& to, const CopyOptions& options = {});

/// Fills its buffer with `count` addresses. Its scalars are the first, and the step between them.
MatrixKernel address_table(runtime::KernelDevice& device, std::int64_t count);

/// From dense LU factors, their pivots and their statuses, to the three answers of
/// `Procedure::determinant`. Those are its buffers.
MatrixKernel determinants(runtime::KernelDevice& device, const jit::Window& factors);

}  // namespace ingot::cuda
