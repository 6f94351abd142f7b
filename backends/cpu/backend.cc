#include "backends/cpu/backend.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "backends/cpu/compiler.h"
#include "backends/cpu/exporter.h"
#include "backends/cpu/linker.h"
#include "backends/cpu/quick/immediate.h"
#include "backends/cpu/quick/unplanned.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/targets.h"
#include "backends/host/procedures.h"
#include "backends/host/thread_pool.h"
#include "jit/support/fail.h"
#include "jit/support/hash.h"
#include "runtime/device/compile_mode.h"
#include "runtime/device/host_memory.h"
#include "runtime/execute/kernel_device.h"
#include "runtime/observe/events.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/polling.h"

namespace ingot::cpu {
namespace {

std::string show(const jit::Kernel& kernel, Isa isa, Output output) {
  return fmt::format("{} {}\n{}", output == Output::llvm_ir ? ';' : '#', kernel.summary,
                     compile(kernel, name_of(kernel), isa, output));
}

/// Shares out the groups of a launch among the threads.
class CpuKernel : public runtime::CompiledKernel {
 public:
  explicit CpuKernel(const jit::Kernel& kernel)
      : scratch_bytes_(scratch_offsets(kernel).back()),
        is_open_ended_(std::ranges::any_of(kernel.regions, &jit::Region::open_ended)) {}

  void launch(const runtime::LaunchArguments& arguments) const final {
    Call call;
    call.kernel = this;
    call.first_group = arguments.first_group;
    // In a chain there is a vigil already, and whoever made that will throw.
    std::optional<runtime::Vigil> own;
    if (is_open_ended_)
      call.vigil =
          runtime::Vigil::current() != nullptr ? runtime::Vigil::current() : &own.emplace();
    auto* word = call.words.begin();
    for (const auto [memory, byte_offset] : arguments.buffers) {
      *word++ = reinterpret_cast<std::uintptr_t>(memory) + byte_offset;
    }
    for (const std::uint64_t parameter : arguments.parameters) *word++ = parameter;
    const auto run_range = [](const void* context, std::int64_t begin, std::int64_t end) {
      const Call& call = *static_cast<const Call*>(context);
      if (call.vigil != nullptr && call.vigil->has_ended()) return;
      std::optional<runtime::Vigil::Share> share;
      if (call.vigil != nullptr) share.emplace(call.vigil);
      const auto run = [&](void* scratch) {
        call.kernel->run(call.words.data(), call.first_group + begin, call.first_group + end,
                         scratch);
      };
      if (!with_scratch(call.kernel->scratch_bytes_, run)) call.lacks_memory = true;
    };
    host::run_in_slices({run_range, &call, arguments.groups - arguments.first_group},
                        host::useful_threads(arguments.work, threads()),
                        static_cast<double>(arguments.work));
    if (own) own->finish();
    if (call.lacks_memory) throw std::bad_alloc();
  }

 protected:
  [[nodiscard]] bool is_plain() const { return scratch_bytes_ == 0 && !is_open_ended_; }

 private:
  struct Call {
    const CpuKernel* kernel;
    std::int64_t first_group;
    runtime::Vigil* vigil = nullptr;
    std::array<std::uint64_t, runtime::most_kernel_arguments> words;
    mutable std::atomic<bool> lacks_memory = false;
  };

  /// See `runtime::KernelFunction`.
  virtual void run(const std::uint64_t* words, std::int64_t begin, std::int64_t end,
                   void* scratch) const = 0;

  std::int64_t scratch_bytes_;
  bool is_open_ended_;
};

class MachineKernel final : public CpuKernel {
 public:
  MachineKernel(const jit::Kernel& kernel, const std::string& object, const std::string& symbol)
      : CpuKernel(kernel), code_(object, symbol) {
    if (is_plain()) plain_function_ = code_.function();
    if (!runtime::wants_perf_names()) return;
    runtime::name_for_perf(reinterpret_cast<const void*>(code_.function()),
                           code_size(object, symbol),
                           name_of(kernel) + " " + kernel.summary.substr(0, 120));
  }

 private:
  void run(const std::uint64_t* words, std::int64_t begin, std::int64_t end,
           void* scratch) const override {
    code_.function()(words, begin, end, scratch);
  }

  LinkedCode code_;
};

class QuickKernel final : public CpuKernel {
 public:
  QuickKernel(const jit::Kernel& kernel, Isa isa)
      : CpuKernel(kernel), program_(quick::translate(kernel, isa)) {}

 private:
  void run(const std::uint64_t* words, std::int64_t begin, std::int64_t end,
           void* scratch) const override {
    quick::run(program_, words, begin, end, scratch);
  }

  quick::Program program_;
};

class Cpu final : public runtime::OnHost<runtime::KernelDevice> {
 public:
  Cpu(std::string name, Isa isa)
      : OnHost(std::move(name), target_for(isa)), isa_(isa), functions_(isa, target()) {
    immediate_ = &loops_;
  }

  void upload(const runtime::Site& to, const void* from, std::int64_t bytes,
              runtime::HostMemory /*kind*/) override {
    host::copy_bytes(to.address(), from, bytes);
  }
  void copy(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) override {
    host::copy_bytes(to.address(), from.address(), bytes);
  }

 private:
  [[nodiscard]] std::string symbol_of(const jit::Kernel& kernel) const {
    return fmt::format("ingot_{}_{}", jit::digest(identity(kernel)), static_cast<int>(isa_));
  }

  void run_side_by_side(int most, const std::function<void(int)>& work) override {
    const auto run = [](const void* context, std::int64_t begin, std::int64_t end) {
      for (auto worker = static_cast<int>(begin); worker < end; ++worker)
        (*static_cast<const std::function<void(int)>*>(context))(worker);
    };
    const int count = std::min(most, threads());
    host::run_parallel({run, &work, count}, count);
  }

  std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel,
                                                   std::string* image) override {
    const std::string object = cpu::compile(kernel, symbol_of(kernel), isa_, Output::object);
    if (image != nullptr) *image = object;
    return load(kernel, object);
  }

  std::shared_ptr<runtime::CompiledKernel> load(const jit::Kernel& kernel,
                                                const std::string& image) override {
    return std::make_shared<MachineKernel>(kernel, image, symbol_of(kernel));
  }

  [[nodiscard]] bool has_quick_path() const override { return true; }

  std::unique_ptr<runtime::CompiledKernel> interpret(const jit::Kernel& kernel) override {
    return std::make_unique<QuickKernel>(kernel, isa_);
  }

  bool run_unplanned(const jit::Tape& tape, const runtime::Arguments& arguments,
                     runtime::Results& results) override {
    return quick::run_unplanned(*this, functions_, tape, arguments, results);
  }

  std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call) override {
    return host::bind(call);
  }

  [[nodiscard]] std::string fingerprint() const override {
    static const auto* const processor = new std::string(host_processor() + host_features());
    return fmt::format("x86 {} {}", static_cast<int>(isa_), *processor);
  }

  [[nodiscard]] std::string source(const jit::Kernel& kernel) const override {
    return show(kernel, isa_, Output::llvm_ir);
  }
  [[nodiscard]] std::string_view source_extension() const override { return ".ll"; }

  Isa isa_;
  quick::ElementFunctions functions_;
  quick::Immediate loops_{functions_};
};

template <Isa isa>
runtime::Device& device_for() {
  static auto* const device = new Cpu(fmt::format("cpu:{}", isa_names[static_cast<int>(isa)]), isa);
  return *device;
}

/// "cpu" uses the widest instructions that there are. "cpu:avx2" and the like choose.
runtime::Device& open(std::string_view variant) {
  if (variant.empty() || variant == "0") {
    static auto* const device = new Cpu("cpu", host_isa());
    return *device;
  }
  const auto level = std::ranges::find(isa_names, variant) - isa_names.begin();
  if (level > static_cast<int>(Isa::avx512)) {
    fail<DeviceError>(
        "there is no device 'cpu:{}'; use 'cpu', or add ':sse4.2', ':avx2' or ':avx512'", variant);
  }
  if (static_cast<Isa>(level) > host_isa()) {
    fail<DeviceError>("cpu:{}: this processor lacks those instructions", variant);
  }
  constexpr std::array devices = {device_for<Isa::sse42>, device_for<Isa::avx2>,
                                  device_for<Isa::avx512>};
  return devices[level]();
}

std::vector<DeviceInfo> list() {
  try {
    const std::string description = fmt::format("x86-64 ({}), {}, {} threads", host_processor(),
                                                isa_names[static_cast<int>(host_isa())], threads());
    return {{"cpu", true, description, runtime::host_memory_bytes()}};
  } catch (const DeviceError& error) {
    return {{"cpu", false, error.what()}};
  }
}

constexpr runtime::CodeGenerator generator = {
    .name = "x86",
    .target = [] { return target_for(host_isa()); },
    .source = [](const jit::Kernel& kernel) { return show(kernel, host_isa(), Output::llvm_ir); },
    .assembly =
        [](const jit::Kernel& kernel) { return show(kernel, host_isa(), Output::assembly); }};

}  // namespace

constinit const runtime::Backend backend = {"cpu", list, open, &generator, true, &exporter};

}  // namespace ingot::cpu
