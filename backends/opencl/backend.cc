#include "backends/opencl/backend.h"

#include <array>
#include <cstdlib>
#include <map>

#include "backends/c_family/printer.h"
#include "backends/opencl/foreign.h"
#include "backends/opencl/libraries.h"
#include "backends/opencl/program.h"
#include "backends/opencl/staging.h"
#include "jit/support/fail.h"
#include "runtime/support/environment.h"

namespace ingot::opencl {
namespace {

Owned<cl_context> create_context(const Hardware& hardware) {
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware.platform), 0};
  return create("open a device", api().clCreateContext, properties.data(), 1, &hardware.id, nullptr,
                nullptr);
}

cl_mem handle_of(const runtime::Site& site) { return static_cast<cl_mem>(site.buffer->memory()); }

void drain_all();

class OpenclDevice final : public runtime::KernelDevice {
 public:
  /// It has a context and a queue of its own, unless it is given references to the application's.
  OpenclDevice(std::string name, const Hardware& hardware, Owned<cl_context> context = {},
               Owned<cl_command_queue> queue = {})
      : KernelDevice(std::move(name), hardware.target()),
        hardware_(hardware),
        context_(context ? std::move(context) : create_context(hardware)),
        queue_(queue ? std::move(queue)
                     : create("create a queue", api().clCreateCommandQueue, context_.get(),
                              hardware.id, 0)),
        staging_(context_.get(), queue_.get()) {}

  std::unique_ptr<runtime::Device> share(const std::string& name,
                                         const NativeHandles& handles) override {
    auto* const context = static_cast<cl_context>(handles.context);
    auto* const queue = static_cast<cl_command_queue>(handles.queue);
    check_queue(this->name(), hardware_.id, context, queue);
    api().clRetainContext(context);
    api().clRetainCommandQueue(queue);
    return std::make_unique<OpenclDevice>(name, hardware_, Owned<cl_context>(context),
                                          Owned<cl_command_queue>(queue));
  }

  [[nodiscard]] std::pair<int, int> dlpack_id() const override {
    return {kDLOpenCL, static_cast<int>(&hardware_ - all_hardware().data())};
  }

  void* allocate(std::int64_t bytes) override {
    if (bytes > hardware_.allocation_bytes) {
      fail<MemoryError>("out of memory on {}: {} bytes are needed, and one buffer holds at most {}",
                        name(), bytes, hardware_.allocation_bytes);
    }
    // Drivers promise more memory than they have, so keep count here too.
    const bool fits = (held_bytes_ += bytes) <= hardware_.memory_bytes;
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    Owned<cl_mem> memory = fits ? commit(bytes, status) : nullptr;
    if (status == CL_SUCCESS) return memory.release();
    held_bytes_ -= bytes;
    if (!is_out_of_memory(status)) check(status, "allocate a buffer");
    // What the pool releases next is really freed only once no queued work uses it.
    synchronize();
    return nullptr;
  }

  void release(void* memory, std::int64_t bytes) noexcept override {
    Release()(static_cast<cl_mem>(memory));
    held_bytes_ -= bytes;
  }

  void upload(const runtime::Site& to, const void* from, std::int64_t bytes,
              runtime::HostMemory kind) override {
    if (restricts_host(handle_of(to))) {
      const runtime::Site open = open_buffer(bytes);
      upload(open, from, bytes, kind);
      return copy(to, open, bytes);
    }
    if (kind == runtime::HostMemory::ordinary) {
      return staging_.upload(handle_of(to), to.byte_offset, static_cast<const std::byte*>(from),
                             bytes);
    }
    check(api().clEnqueueWriteBuffer(queue_.get(), handle_of(to), CL_TRUE, to.byte_offset, bytes,
                                     from, 0, nullptr, nullptr),
          "copy to the device");
  }

  void download(void* to, const runtime::Site& from, std::int64_t bytes,
                runtime::HostMemory kind) override {
    if (restricts_host(handle_of(from))) {
      const runtime::Site open = open_buffer(bytes);
      copy(open, from, bytes);
      return download(to, open, bytes, kind);
    }
    if (kind == runtime::HostMemory::ordinary) {
      return staging_.download(static_cast<std::byte*>(to), handle_of(from), from.byte_offset,
                               bytes);
    }
    check(api().clEnqueueReadBuffer(queue_.get(), handle_of(from), CL_TRUE, from.byte_offset, bytes,
                                    to, 0, nullptr, nullptr),
          "copy from the device");
  }

  void copy(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes) override {
    check(api().clEnqueueCopyBuffer(queue_.get(), handle_of(from), handle_of(to), from.byte_offset,
                                    to.byte_offset, bytes, 0, nullptr, nullptr),
          "copy on the device");
  }

  std::optional<runtime::PinnedMemory> pin(std::int64_t bytes) override {
    const auto pinned = std::make_shared<Pinned>(context_.get(), queue_.get(), bytes);
    return runtime::PinnedMemory{pinned->data(), [pinned] {}};
  }

  runtime::ForeignMemory locate(void* memory, std::int64_t byte_offset,
                                std::int64_t bytes) override {
    return opencl::locate(name(), context_.get(), static_cast<cl_mem>(memory), byte_offset, bytes);
  }

  [[nodiscard]] bool has_addresses() const override { return false; }
  [[nodiscard]] NativeHandles native_handles() const override {
    return {context_.get(), queue_.get()};
  }

  void synchronize() override { check(api().clFinish(queue_.get()), "finish its work"); }

  /// A driver that compiles in the background makes globals after Ingot's exit handler is
  /// registered, and so they are destroyed before it runs. A thread's own destructors come first.
  void expect_work(std::int64_t /*bytes*/) override {
    thread_local const struct Drain {
      ~Drain() { drain_all(); }
    } drain;
  }

  void drain_at_exit() const {
    if (is_usable()) api().clFinish(queue_.get());
  }

 private:
  /// A driver allocates a buffer at its first use, too late to recover. Moving it is such a use.
  Owned<cl_mem> commit(std::int64_t bytes, cl_int& status) {
    cl_mem memory =
        api().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status != CL_SUCCESS) return nullptr;
    status = api().clEnqueueMigrateMemObjects(
        queue_.get(), 1, &memory, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
    return Owned<cl_mem>(memory);
  }

  /// One that the host may copy to and from, as those of the application's allocator need not be.
  runtime::Site open_buffer(std::int64_t bytes) {
    const std::shared_ptr<_cl_mem> memory =
        create("allocate a buffer", api().clCreateBuffer, context_.get(), CL_MEM_READ_WRITE, bytes,
               nullptr);
    return {pool().enrol(memory.get(), bytes, BufferOrigin::borrowed, [memory] {})};
  }

  [[nodiscard]] Destination destination() const {
    return {name(), hardware_, context_.get(), queue_.get()};
  }

  std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel,
                                                   std::string* image) override {
    return opencl::compile(kernel, destination(), image);
  }

  std::shared_ptr<runtime::CompiledKernel> load(const jit::Kernel& kernel,
                                                const std::string& image) override {
    return opencl::load(kernel, destination(), image);
  }

  std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call) override {
    return opencl::bind(call, *this, target().library_for == library_on_host);
  }

  [[nodiscard]] std::string fingerprint() const override {
    const auto text = [&](cl_device_info what) {
      return query_text(api().clGetDeviceInfo, hardware_.id, what);
    };
    return fmt::format(
        "opencl {} {} {} {}", hardware_.description(), text(CL_DEVICE_VERSION),
        text(CL_DRIVER_VERSION),
        query_text(api().clGetPlatformInfo, hardware_.platform, CL_PLATFORM_VERSION));
  }

  [[nodiscard]] std::string source(const jit::Kernel& kernel) const override {
    return c_family::print(kernel, c_family::opencl);
  }
  [[nodiscard]] std::string_view source_extension() const override { return ".cl"; }

  const Hardware& hardware_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Staging staging_;
  std::atomic<std::int64_t> held_bytes_ = 0;
};

struct OpenDevices {
  std::mutex mutex;
  std::map<std::size_t, OpenclDevice> by_number;
};

OpenDevices& open_devices() {
  static auto* const devices = new OpenDevices;
  return *devices;
}

/// A driver that is still at work when its own globals are destroyed may crash.
void drain_all() {
  const std::unique_lock lock(open_devices().mutex, std::try_to_lock);
  if (!lock) return;
  for (const auto& [number, device] : open_devices().by_number) device.drain_at_exit();
}

std::string device_name(std::size_t number) { return fmt::format("opencl:{}", number); }

runtime::Device& open(std::string_view variant) {
  const std::vector<Hardware>& all = all_hardware();
  const std::size_t number =
      variant.empty() ? 0 : runtime::whole_number<std::size_t>(variant).value_or(all.size());
  if (number >= all.size()) {
    fail<DeviceError>("there is no device 'opencl:{}'; the last OpenCL device is '{}'", variant,
                      device_name(all.size() - 1));
  }
  const Hardware& hardware = all[number];
  if (!hardware.obstacle.empty()) {
    fail<DeviceError>("{}: {}", device_name(number), hardware.description());
  }
  const std::scoped_lock lock(open_devices().mutex);
  const auto [entry, is_new] =
      open_devices().by_number.try_emplace(number, device_name(number), hardware);
  if (is_new) std::atexit(drain_all);
  return entry->second;
}

std::vector<DeviceInfo> list() {
  try {
    std::vector<DeviceInfo> devices;
    for (const Hardware& hardware : all_hardware()) {
      const bool usable = hardware.obstacle.empty();
      devices.push_back({device_name(devices.size()), usable,
                         hardware.description() + (usable ? ", " + library_status() : ""),
                         static_cast<std::uint64_t>(hardware.memory_bytes)});
    }
    return devices;
  } catch (const Error& error) {
    return {{"opencl", false, error.what()}};
  }
}

std::string no_assembly(const jit::Kernel& /*kernel*/) {
  throw ArgumentError(
      "OpenCL has no assembly to show, as each driver compiles for itself; ask for the source");
}

constexpr runtime::CodeGenerator generator = {
    .name = "opencl",
    .target = [] { return Hardware().target(); },
    .source = [](const jit::Kernel& kernel) { return c_family::print(kernel, c_family::opencl); },
    .assembly = no_assembly};

}  // namespace

constinit const runtime::Backend backend = {"opencl", list, open, &generator};

}  // namespace ingot::opencl
