// One GPU as a device: its memory, and kernels compiled for it and queued on its stream.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/staging.h"
#include "runtime/kernel_device.h"

namespace ingot::cuda {

jit::Target target_for(int multiprocessors);

class Gpu final : public runtime::KernelDevice {
 public:
  Gpu(const Properties& properties, const Nvrtc& compiler);

  void* allocate(std::int64_t bytes) override;
  void release(void* memory, std::int64_t bytes) noexcept override;
  void upload(const runtime::Site& to, const void* from, std::int64_t bytes,
              runtime::HostMemory kind) override;
  void download(void* to, const runtime::Site& from, std::int64_t bytes,
                runtime::HostMemory kind) override;
  void copy(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) override;
  std::optional<runtime::PinnedMemory> pin(std::int64_t bytes) override;
  runtime::ForeignMemory locate(void* memory, std::int64_t byte_offset,
                                std::int64_t bytes) override;
  [[nodiscard]] NativeHandles native_handles() const override {
    return {context_.handle(), context_.stream()};
  }
  void synchronize() override { context_.synchronize(); }

 private:
  std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel) override;

  const Nvrtc& compiler_;
  Output output_;
  int ordinal_;
  Context context_;
  Staging staging_{context_};
};

}  // namespace ingot::cuda
