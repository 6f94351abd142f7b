// A device that runs the processor's kernels, and fails once when it is told to.
#pragma once

#include <cstdint>

#include "runtime/device/host_memory.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::testing {

/// `heap` is `operator new` on this thread, outside the vendor's compiler.
enum class Fault : std::uint8_t { buffer, compile, launch, heap };

/// Makes the event of that kind fail, after so many have succeeded.
void arm(Fault fault, std::int64_t successes);
/// Whether it had not yet failed.
bool disarm();

/// Suspends the count for as long as it lives.
class Respite {
 public:
  Respite();
  Respite(const Respite&) = delete;
  Respite& operator=(const Respite&) = delete;
  ~Respite();

 private:
  std::int64_t successes_;
};

/// It starts with empty caches.
class FlakyDevice final : public runtime::OnHost<runtime::KernelDevice> {
 public:
  FlakyDevice();
  ~FlakyDevice() override { pool().trim(); }

 private:
  using Kernel = std::shared_ptr<runtime::CompiledKernel>;

  Kernel compile(const jit::Kernel& kernel, std::string* image) override;
  Kernel bind(const jit::LibraryCall& call) override;
  Kernel load(const jit::Kernel& kernel, const std::string& /*image*/) override {
    return compile(kernel, nullptr);
  }
  [[nodiscard]] std::string fingerprint() const override { return "flaky"; }
  [[nodiscard]] std::string source(const jit::Kernel& /*kernel*/) const override { return ""; }
  [[nodiscard]] std::string_view source_extension() const override { return ".txt"; }
};

}  // namespace ingot::testing
