// One GPU as a device: its memory, and kernels compiled for it and queued on its stream.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/copies.h"
#include "backends/cuda/libraries.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/timeline.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::cuda {

jit::Target target_for(int multiprocessors, int architecture);

class Gpu final : public runtime::KernelDevice {
 public:
  Gpu(const Properties& properties, const Nvrtc& compiler,
      const std::optional<NativeHandles>& shared = {});

  void* allocate(std::int64_t bytes) override;
  void release(void* memory, std::int64_t bytes) noexcept override;
  void upload(const runtime::Site& to, const void* from, std::int64_t bytes,
              runtime::HostMemory kind) override {
    copies_.upload(to, from, bytes, kind);
  }
  void download(void* to, const runtime::Site& from, std::int64_t bytes,
                runtime::HostMemory kind) override {
    copies_.download(to, from, bytes, kind);
  }
  void copy(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) override {
    copies_.copy(to, from, bytes);
  }
  bool fetch(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) override;
  std::optional<runtime::PinnedMemory> pin(std::int64_t bytes) override;
  runtime::ForeignMemory locate(void* memory, std::int64_t byte_offset,
                                std::int64_t bytes) override;
  [[nodiscard]] NativeHandles native_handles() const override {
    return {context_.handle(), context_.stream()};
  }
  [[nodiscard]] std::pair<int, int> dlpack_id() const override { return {kDLCUDA, ordinal_}; }
  std::unique_ptr<runtime::Device> share(const std::string& name,
                                         const NativeHandles& handles) override;
  void synchronize() override { context_.synchronize(); }
  void expect_work(std::int64_t bytes) override { timeline_.expect_work(bytes); }
  void hand_over(const runtime::Buffer& buffer, std::intptr_t queue) override;
  void follow_others() noexcept override;
  [[nodiscard]] bool can_record() const override;
  std::shared_ptr<runtime::Recording> record(
      std::span<const runtime::KernelLaunch> launches) override;

 private:
  std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel,
                                                   std::string* image) override;
  std::shared_ptr<runtime::CompiledKernel> load(const jit::Kernel& kernel,
                                                const std::string& image) override;
  std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call) override;
  [[nodiscard]] std::string fingerprint() const override;
  [[nodiscard]] std::string source(const jit::Kernel& kernel) const override;
  [[nodiscard]] std::string_view source_extension() const override { return ".cu"; }

  const Nvrtc& compiler_;
  Output output_;
  int ordinal_;
  Context context_;
  Timeline timeline_;
  Copies copies_{context_, timeline_};
  Libraries libraries_{*this, context_};
};

}  // namespace ingot::cuda
