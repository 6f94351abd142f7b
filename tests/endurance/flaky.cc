#include "tests/endurance/flaky.h"

#include <ingot/error.h>

#include <cstdlib>
#include <map>
#include <new>
#include <utility>

namespace ingot::testing {
namespace {

thread_local Fault armed = Fault::buffer;
/// Negative when nothing is to fail.
thread_local std::int64_t successes_left = -1;

bool fails(Fault fault) {
  if (fault != armed || successes_left < 0) return false;
  return successes_left-- == 0;
}

runtime::KernelDevice& processor() {
  return dynamic_cast<runtime::KernelDevice&>(runtime::Device::of(Device("cpu")));
}

class FlakyKernel final : public runtime::CompiledKernel {
 public:
  explicit FlakyKernel(std::shared_ptr<CompiledKernel> real) : real_(std::move(real)) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    if (fails(Fault::launch)) throw DeviceError("flaky: could not launch a kernel");
    real_->launch(arguments);
  }

 private:
  std::shared_ptr<CompiledKernel> real_;
};

}  // namespace

void arm(Fault fault, std::int64_t successes) {
  armed = fault;
  successes_left = successes;
}

bool disarm() { return std::exchange(successes_left, -1) >= 0; }

Respite::Respite() : successes_(std::exchange(successes_left, -1)) {}

Respite::~Respite() { successes_left = successes_; }

FlakyDevice::FlakyDevice() : OnHost("flaky", processor().target()) {
  // The pool tries twice, so a refusal lasts until the failure has been seen.
  const auto allocate = [refusing = false](std::size_t bytes) mutable -> void* {
    const bool refuses = std::exchange(refusing, false) || (refusing = fails(Fault::buffer));
    return refuses ? nullptr : runtime::allocate_host(static_cast<std::int64_t>(bytes));
  };
  const auto release = [](void* memory, std::size_t bytes) {
    runtime::release_host(memory, static_cast<std::int64_t>(bytes));
  };
  pool().set_allocator(Allocator{allocate, release});
}

FlakyDevice::Kernel FlakyDevice::compile(const jit::Kernel& kernel, std::string* /*image*/) {
  if (fails(Fault::compile)) throw DeviceError("flaky: could not compile a kernel");
  const Respite respite;
  static auto* const compiled = new std::map<std::string, Kernel>;
  Kernel& real = (*compiled)[identity(kernel)];
  if (real == nullptr) real = processor().compile(kernel, nullptr);
  return std::make_shared<FlakyKernel>(real);
}

FlakyDevice::Kernel FlakyDevice::bind(const jit::LibraryCall& call) {
  if (fails(Fault::compile)) throw DeviceError("flaky: could not prepare a library call");
  return std::make_shared<FlakyKernel>(processor().bind(call));
}

}  // namespace ingot::testing

void* operator new(std::size_t bytes) {
  void* memory = ingot::testing::fails(ingot::testing::Fault::heap) ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
