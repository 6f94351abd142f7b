#include "backends/host/procedures.h"

#include <array>

#include "backends/host/blas.h"
#include "backends/host/families.h"
#include "backends/host/fftw.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/backend.h"
#include "runtime/device/transfer.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/footprint.h"

namespace ingot::host {
namespace {

using jit::Procedure;

Body body_of(const jit::LibraryCall& call) {
  const runtime::IeeeMode mode;
  if (call.procedure == Procedure::matmul) return multiplication(call);
  if (is_sorting(call.procedure)) return sorting(call);
  return is_fourier(call.procedure) ? fourier_transform(call) : factorisation(call);
}

class HostCall final : public runtime::CompiledKernel {
 public:
  explicit HostCall(jit::LibraryCall call) : call_(std::move(call)), body_(body_of(call_)) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    std::array<void*, 3> addresses = {};
    for (std::size_t k = 0; const auto [memory, byte_offset] : arguments.buffers)
      addresses[k++] =
          reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory) + byte_offset);
    const runtime::IeeeMode mode;
    try {
      body_({call_, addresses, arguments.work > 0 ? threads() : 1});
    } catch (const std::bad_alloc&) {
      fail<MemoryError>("{}: the host has no memory to work in", to_string(call_.procedure));
    }
  }

 private:
  jit::LibraryCall call_;
  Body body_;
};

class StagedCall final : public runtime::CompiledKernel {
 public:
  StagedCall(const jit::LibraryCall& call, runtime::Device& device) : device_(device), call_(call) {
    for (const jit::Window& operand : call.operands) reaches_.push_back(reach(operand));
    reaches_.push_back(reach(call.result));
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    std::vector<runtime::Site> staged;
    std::vector<runtime::BufferArgument> buffers;
    const auto on_device = [&](std::size_t k) {
      const auto [memory, byte_offset] = arguments.buffers[k];
      return runtime::Site{device_.pool().enrol(memory, 0, BufferOrigin::borrowed),
                           byte_offset + reaches_[k].begin};
    };
    for (std::size_t k = 0; k < reaches_.size(); ++k) {
      staged.push_back({runtime::host_device().pool().allocate(reaches_[k].size())});
      buffers.push_back({staged[k].address(), -reaches_[k].begin});
      if (k + 1 < reaches_.size()) copy_bytes(staged[k], on_device(k), reaches_[k].size());
    }
    call_.launch({buffers, {}, 1, arguments.work});
    copy_bytes(on_device(reaches_.size() - 1), staged.back(), reaches_.back().size());
  }

 private:
  static runtime::Interval reach(const jit::Window& window) {
    const std::int64_t size = jit::bytes_of(window.type);
    return runtime::Footprint{{nullptr, window.offset * size}, size, window.shape, window.strides}
        .reach();
  }

  runtime::Device& device_;
  HostCall call_;
  /// The bytes of each buffer that the call touches.
  std::vector<runtime::Interval> reaches_;
};

}  // namespace

std::string library_for(Procedure procedure) {
  if (procedure == Procedure::matmul) return has_blas() ? "BLAS" : "";
  if (procedure == Procedure::sparse_matmul) return "";
  if (is_sorting(procedure)) return "Highway";
  if (is_fourier(procedure)) return has_fftw() ? "FFTW" : "KISS FFT";
  return "LAPACK";
}

std::string through_host(Procedure procedure) {
  return library_for(procedure) + ", through the host";
}

std::string staged_library_for(Procedure procedure) {
  return has_substitute(procedure) ? "" : through_host(procedure);
}

std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call) {
  return std::make_shared<HostCall>(call);
}

std::shared_ptr<runtime::CompiledKernel> bind_staged(const jit::LibraryCall& call,
                                                     runtime::Device& device) {
  return std::make_shared<StagedCall>(call, device);
}

}  // namespace ingot::host
