#include "backends/cuda/device.h"

#include <algorithm>
#include <array>
#include <limits>

#include "backends/c_family/printer.h"
#include "backends/cuda/graph.h"
#include "jit/support/fail.h"

namespace ingot::cuda {
namespace {

/// What a block may declare statically, on every architecture.
constexpr std::int64_t shared_bytes = 48 << 10;

Address address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

class GpuKernel final : public runtime::CompiledKernel {
 public:
  GpuKernel(const Context& context, const std::string& image, const jit::Kernel& kernel)
      : context_(context),
        module_(nullptr, Unload{&context}),
        groups_in_block_(c_family::groups_in_block(kernel, c_family::cuda)),
        threads_(kernel.lanes * groups_in_block_) {
    const Context::Scope api(context);
    Module loaded = nullptr;
    context.check(api->load_module(&loaded, image.c_str()), "load a kernel");
    module_.reset(loaded);
    context.check(api->find_function(&function_, loaded, name_of(kernel).c_str()), "load a kernel");
  }

  /// Calls `use` with the launch in the driver's terms, unless there is nothing to do. The driver
  /// reads as many bytes as each parameter has, and those are the low ones of its word.
  void translate(const runtime::LaunchArguments& arguments, const auto& use) const {
    if (arguments.groups == 0) return;
    std::array<std::uint64_t, runtime::most_kernel_arguments> words;
    std::array<void*, runtime::most_kernel_arguments> pointers;
    std::size_t count = 0;
    for (const auto [memory, offset] : arguments.buffers)
      words[count++] = address_of(memory) + offset;
    for (const std::uint64_t parameter : arguments.parameters) words[count++] = parameter;
    words[count++] = arguments.groups;
    for (std::size_t k = 0; k < count; ++k) pointers[k] = &words[k];

    // Too many groups must be refused by the driver, and not wrap around.
    const auto blocks = static_cast<unsigned>(
        std::min<std::int64_t>(jit::ceil_divide(arguments.groups, groups_in_block_),
                               std::numeric_limits<unsigned>::max()));
    use(KernelNode{.function = function_,
                   .blocks = {blocks, 1, 1},
                   .threads = {threads_, 1, 1},
                   .parameters = pointers.data()});
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    translate(arguments, [&](const KernelNode& node) {
      const Context::Scope api(context_);
      context_.check(
          api->launch(node.function, node.blocks[0], node.blocks[1], node.blocks[2],
                      node.threads[0], node.threads[1], node.threads[2], node.dynamic_shared_bytes,
                      context_.stream(), node.parameters, node.extra),
          "launch a kernel");
    });
  }

 private:
  struct Unload {
    const Context* context;
    void operator()(Module loaded) const {
      context->dispose([&](const Context::Scope& api) { api->unload_module(loaded); });
    }
  };

  const Context& context_;
  std::unique_ptr<OpaqueModule, Unload> module_;
  Function function_ = nullptr;
  int groups_in_block_;
  unsigned threads_;
};

/// Code and the libraries' state take device memory too, which the pool may have cached.
auto with_room(runtime::BufferPool& pool, auto make) {
  try {
    return make();
  } catch (const MemoryError&) {
    pool.trim();
    return make();
  }
}

}  // namespace

jit::Target target_for(int multiprocessors, int architecture) {
  return {.name = "cuda",
          .group_size = 256,
          .least_group_size = c_family::least_packed_lanes,
          .parallelism = 4 * multiprocessors,
          .most_groups = std::numeric_limits<std::int32_t>::max(),
          .scratch_bytes = shared_bytes - c_family::exchange_bytes,
          .most_parameters = 4096 / 8,
          .half_conversions = true,
          .bfloat_conversion = true,
          .library_for = library_for,
          .library_for_call = library_for_call,
          .narrow_factors = tensor_core_types(architecture)};
}

Gpu::Gpu(const Properties& properties, const Nvrtc& compiler,
         const std::optional<NativeHandles>& shared)
    : KernelDevice(properties.name,
                   target_for(properties.multiprocessors, properties.architecture)),
      compiler_(compiler),
      output_(compiler.output_for(properties.architecture)),
      ordinal_(properties.ordinal),
      context_(properties, shared),
      timeline_(context_, clock(), shared.has_value()) {}

std::unique_ptr<runtime::Device> Gpu::share(const std::string& name, const NativeHandles& handles) {
  Properties properties = properties_of(ordinal_);
  properties.name = name;
  return std::make_unique<Gpu>(properties, compiler_, handles);
}

void* Gpu::allocate(std::int64_t bytes) {
  const Context::Scope api(context_);
  Address address = 0;
  const Result result = api->allocate(&address, bytes);
  if (result == Result::out_of_memory) return nullptr;
  context_.check(result, "allocate memory");
  return reinterpret_cast<void*>(address);
}

void Gpu::release(void* memory, std::int64_t /*bytes*/) noexcept {
  context_.dispose([&](const Context::Scope& api) { api->free(address_of(memory)); });
}

bool Gpu::fetch(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) {
  auto* const source = dynamic_cast<Gpu*>(&from.device());
  if (source != nullptr) copies_.fetch(to, source->copies_, from, bytes);
  return source != nullptr;
}

// DLPack's numbers for the two default streams are the driver's handles on them.
void Gpu::hand_over(const runtime::Buffer& buffer, std::intptr_t queue) {
  timeline_.precede(context_, reinterpret_cast<Stream>(queue), buffer.last_write());
}

void Gpu::follow_others() noexcept {
  try {
    timeline_.follow_context();
  } catch (const std::exception&) {
    return;  // A GPU that has failed, or a driver that has closed, does no more work.
  }
}

bool Gpu::can_record() const { return has_graphs(); }

std::shared_ptr<runtime::Recording> Gpu::record(std::span<const runtime::KernelLaunch> launches) {
  auto graph = std::make_shared<Graph>(context_);
  for (const runtime::KernelLaunch& each : launches) {
    static_cast<const GpuKernel&>(*each.kernel)
        .translate(each.arguments, [&](const KernelNode& node) { graph->add(node, each.kernel); });
  }
  graph->finish();
  return graph;
}

std::optional<runtime::PinnedMemory> Gpu::pin(std::int64_t bytes) {
  const Context::Scope api(context_);
  void* memory = nullptr;
  context_.check(api->allocate_pinned(&memory, bytes, 0),
                 fmt::format("pin {} bytes of host memory", bytes));
  return runtime::PinnedMemory{
      memory, [this, memory] {
        context_.dispose([&](const Context::Scope& driver) { driver->free_pinned(memory); });
      }};
}

// All GPUs and the host share one space of addresses, and managed memory has the same in each.
runtime::ForeignMemory Gpu::locate(void* memory, std::int64_t byte_offset, std::int64_t bytes) {
  const Address first = address_of(memory) + byte_offset;
  const Context::Scope api(context_);
  const auto ask = [&](PointerAttribute which, auto answer) {
    const Result result = api->pointer_attribute(&answer, which, first);
    if (result == Result::invalid_value) {
      fail<ArgumentError>("{}: {:#x} is not an address that CUDA allocated", name(), first);
    }
    context_.check(result, "look up an address");
    return answer;
  };
  if (const int owner = ask(PointerAttribute::device_ordinal, 0); owner != ordinal_) {
    fail<DeviceError>("{}: the memory at {:#x} belongs to cuda:{}", name(), first, owner);
  }
  const Address end = ask(PointerAttribute::range_start, Address{}) +
                      ask(PointerAttribute::range_size, std::size_t{});
  if (std::cmp_greater(bytes, end - first)) {
    fail<ArgumentError>(
        "{}: the array spans {} bytes from {:#x}, but that allocation ends after {}", name(), bytes,
        first, end - first);
  }
  return {{nullptr, static_cast<std::int64_t>(first)}};
}

std::shared_ptr<runtime::CompiledKernel> Gpu::compile(const jit::Kernel& kernel,
                                                      std::string* image) {
  driver();  // Once the driver is closed, NVRTC may be too.
  const std::string code = compiler_.compile(source(kernel), output_);
  if (image != nullptr) *image = code;
  return load(kernel, code);
}

std::shared_ptr<runtime::CompiledKernel> Gpu::load(const jit::Kernel& kernel,
                                                   const std::string& image) {
  return with_room(pool(), [&] { return std::make_shared<GpuKernel>(context_, image, kernel); });
}

std::shared_ptr<runtime::CompiledKernel> Gpu::bind(const jit::LibraryCall& call) {
  return with_room(pool(), [&] { return libraries_.bind(call); });
}

std::string Gpu::fingerprint() const {
  return fmt::format("cuda {} {} {}", compiler_.identity(), static_cast<int>(output_.format),
                     output_.architecture);
}

std::string Gpu::source(const jit::Kernel& kernel) const {
  return c_family::print(kernel, c_family::cuda);
}

}  // namespace ingot::cuda
