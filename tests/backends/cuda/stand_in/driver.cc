// The stand-in's libcuda. It is stricter than the real one: it waits for nothing unless asked to,
// copies only to and from pinned memory, and aborts on a call that CUDA leaves undefined.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <vector>

#include "tests/backends/cuda/stand_in/calls.h"
#include "tests/backends/cuda/stand_in/grid.h"
#include "tests/backends/cuda/stand_in/image.h"

namespace stand_in {

/// It is also its one function.
struct Module {
  Gpu* gpu;
  Image image;
  const Kernel* kernel;
  bool loaded = true;
};

namespace {

constexpr std::size_t most_parameter_bytes = 4096;
constexpr std::ptrdiff_t most_shared_bytes = 48 << 10;
constexpr std::align_val_t pinned_alignment{256};
constexpr unsigned most_blocks = 0x7fffffff;

/// Each side is a function from the GPU to the host's view of the range, or null.
template <class To, class From>
int copy(const char* function, To to, From from, std::size_t bytes, Stream* stream) {
  return call_on_stream(function, stream, [&](Gpu& gpu) {
    if (to(gpu) == nullptr || from(gpu) == nullptr) return invalid_value;
    stream->enqueue([=, &gpu] {
      if (to(gpu) == nullptr || from(gpu) == nullptr) return illegal_address;
      std::memcpy(to(gpu), from(gpu), bytes);
      return success;
    });
    return success;
  });
}

auto on_device(Address address, std::size_t bytes) {
  return [=](const Gpu& gpu) { return gpu.locate(address, bytes); };
}

template <class T>
auto in_pinned(T* memory, std::size_t bytes) {
  return [=](const Gpu& /*gpu*/) -> T* {
    const auto* const start = static_cast<const std::byte*>(memory);
    const auto after = state().pinned.upper_bound(start);
    if (after == state().pinned.begin()) return nullptr;
    const auto [base, size] = *std::prev(after);
    return start + bytes <= base + size ? memory : nullptr;
  };
}

bool is_within_limits(const Kernel& kernel) {
  std::size_t bytes = 0;
  for (unsigned k = 0; k < kernel.parameter_count; ++k) {
    const std::size_t size = kernel.parameters[k].bytes;
    bytes = (bytes + size - 1) / size * size + size;
  }
  return bytes <= most_parameter_bytes &&
         kernel.shared_end - kernel.shared_begin <= most_shared_bytes;
}

int execute(const Module& code, unsigned blocks, unsigned threads, std::vector<Address> words) {
  ++state().counts["kernel"];
  if (const int error = injected_error("kernel")) return error;
  if (!code.loaded) return illegal_instruction;
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (!code.kernel->parameters[k].is_pointer) continue;
    words[k] = reinterpret_cast<Address>(code.gpu->locate(words[k], 0));
    if (words[k] == 0) return illegal_address;
  }
  return run_grid(*code.kernel, blocks, threads, words.data());
}

}  // namespace

// Only grids and blocks of one dimension, and static shared memory, are modelled.
int prepare(Gpu& gpu, const Launch& launch, Work* work) {
  const Module* const code = launch.code;
  if (code->gpu != &gpu || !code->loaded) return invalid_handle;
  const unsigned blocks = launch.blocks[0];
  const unsigned threads = launch.threads[0];
  const bool modelled = launch.blocks == std::array{blocks, 1U, 1U} &&
                        launch.threads == std::array{threads, 1U, 1U} && launch.shared_bytes == 0 &&
                        launch.extra == nullptr;
  if (!modelled || blocks == 0 || blocks > most_blocks || threads == 0 ||
      threads > std::min(code->image.most_threads, most_threads_in_block)) {
    return invalid_value;
  }
  std::vector<Address> words(code->kernel->parameter_count);
  for (std::size_t k = 0; k < words.size(); ++k) {
    std::memcpy(&words[k], launch.arguments[k], code->kernel->parameters[k].bytes);
  }
  return give(work, [=] { return execute(*code, blocks, threads, words); });
}

extern "C" {

int cuInit(unsigned flags) {
  const std::scoped_lock lock(state().mutex);
  if (const int error = injected_error(__func__)) return error;
  if (flags != 0) return invalid_value;
  if (state().initialized_by == 0) {
    state().initialized_by = getpid();
    std::atexit([] { state().exited = true; });
  }
  return success;
}

// The real NVRTC asks whichever driver it finds for private functions, to reach a cache.
int cuGetExportTable(const void** table, const void* /*name*/) {
  *table = nullptr;
  return not_found;
}

int cuDriverGetVersion(int* version) {
  const char* const setting = std::getenv("INGOT_STAND_IN_VERSION");
  return give(version, setting != nullptr ? std::stoi(setting) : 13000);
}

int cuDeviceGetCount(int* count) {
  return call(__func__, [&] { return give(count, state().gpus.size()); });
}

int cuDeviceGet(int* device, int ordinal) {
  return call_on_device(__func__, ordinal, [&](Gpu&) { return give(device, ordinal); });
}

int cuDeviceGetName(char* name, int size, int device) {
  return call_on_device(__func__, device, [&](Gpu&) {
    std::snprintf(name, size, "test stand-in (not a GPU)");
    return success;
  });
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return call_on_device(__func__, device, [&](Gpu& gpu) { return give(bytes, gpu.memory_bytes); });
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return call_on_device(__func__, device, [&](Gpu& gpu) -> int {
    switch (attribute) {
      case 16: return give(value, 8);  // Multiprocessors.
      case 75: return give(value, gpu.architecture / 10);
      case 76: return give(value, gpu.architecture % 10);
      default: return invalid_value;
    }
  });
}

int cuDevicePrimaryCtxRetain(Gpu** context, int device) {
  return call_on_device(__func__, device, [&](Gpu& gpu) { return give(context, &gpu); });
}

int cuCtxPushCurrent_v2(Gpu* context) {
  return call(__func__, [&]() -> int {
    if (context == nullptr) return invalid_context;
    return give(&contexts.stack.at(contexts.depth++), context);
  });
}

int cuCtxPopCurrent_v2(Gpu** context) {
  return call(__func__, [&]() -> int {
    return contexts.depth > 0 ? give(context, contexts.stack[--contexts.depth]) : invalid_context;
  });
}

int cuCtxGetDevice(int* device) {
  return call_in_context(__func__, [&](Gpu& gpu) {
    return give(device, static_cast<int>(&gpu - state().gpus.data()));
  });
}

int cuCtxEnablePeerAccess(Gpu* peer, unsigned flags) {
  return call_in_context(
      __func__, [&](Gpu& gpu) { return peer != &gpu && flags == 0 ? success : invalid_value; });
}

int cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return call_in_context(__func__, [&](Gpu& gpu) { return gpu.allocate(address, bytes); });
}

int cuMemFree_v2(Address address) {
  return call_in_context(__func__, [&](Gpu& gpu) { return gpu.free(address); });
}

int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return call_in_context(__func__, [&](Gpu&) {
    auto* const start = static_cast<std::byte*>(operator new(bytes, pinned_alignment));
    state().pinned[start] = bytes;
    return give(memory, start);
  });
}

int cuMemFreeHost(void* memory) {
  return call_in_context(__func__, [&](Gpu&) {
    auto* const start = static_cast<std::byte*>(memory);
    if (state().pinned.erase(start) == 0) return invalid_value;
    operator delete(start, pinned_alignment);
    return success;
  });
}

int cuPointerGetAttribute(void* answer, int attribute, Address address) {
  return call(__func__, [&]() -> int {
    for (std::size_t ordinal = 0; ordinal < state().gpus.size(); ++ordinal) {
      const auto [start, bytes] = state().gpus[ordinal].allocation_at(address);
      if (bytes == 0) continue;
      if (attribute == 9) return give(static_cast<int*>(answer), static_cast<int>(ordinal));
      if (attribute == 11) return give(static_cast<Address*>(answer), start);
      if (attribute == 12) return give(static_cast<std::size_t*>(answer), bytes);
    }
    return invalid_value;
  });
}

int cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, Stream* stream) {
  return copy(__func__, on_device(to, bytes), in_pinned(from, bytes), bytes, stream);
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, Stream* stream) {
  return copy(__func__, in_pinned(to, bytes), on_device(from, bytes), bytes, stream);
}

int cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, Stream* stream) {
  return copy(__func__, on_device(to, bytes), on_device(from, bytes), bytes, stream);
}

int cuMemcpyPeerAsync(Address to, Gpu* to_context, Address from, Gpu* from_context,
                      std::size_t bytes, Stream* stream) {
  return copy(
      __func__, [=](const Gpu&) { return to_context->locate(to, bytes); },
      [=](const Gpu&) { return from_context->locate(from, bytes); }, bytes, stream);
}

int cuMemsetD2D32Async(Address to, std::size_t pitch, unsigned word, std::size_t width,
                       std::size_t height, Stream* stream) {
  return call_on_stream(__func__, stream, [&](Gpu& gpu) {
    if ((to | pitch) % 4 != 0 || pitch < 4 * width) return invalid_value;
    stream->enqueue([=, &gpu] {
      for (std::size_t k = 0; k < width * height; ++k) {
        std::byte* const place = gpu.locate(to + k / width * pitch + k % width * 4, 4);
        if (place == nullptr) return illegal_address;
        std::memcpy(place, &word, 4);
      }
      return success;
    });
    return success;
  });
}

int cuModuleLoadData(Module** code, const void* text) {
  return call_in_context(__func__, [&](Gpu& gpu) -> int {
    const std::optional<Image> image = Image::parse(static_cast<const char*>(text));
    if (!image) return invalid_image;
    const int age = gpu.architecture - image->architecture;
    if (age < 0 || (age > 0 && !image->is_ptx)) return no_binary_for_gpu;
    void* const library = dlopen(image->path.c_str(), RTLD_NOW);
    if (library == nullptr) return invalid_image;
    const auto* const kernel = static_cast<const Kernel*>(dlsym(library, "stand_in_kernel"));
    if (!is_within_limits(*kernel)) return invalid_ptx;
    return give(code, new Module{&gpu, *image, kernel});
  });
}

// The record stays, so that a launch that is still queued can tell that its code has gone.
int cuModuleUnload(Module* code) {
  return call_in_context(__func__, [&](Gpu& gpu) -> int {
    return code->gpu == &gpu && code->loaded ? give(&code->loaded, false) : invalid_handle;
  });
}

int cuModuleGetFunction(Module** function, Module* code, const char* name) {
  return call_in_context(__func__, [&](Gpu&) -> int {
    return code->image.kernel == name ? give(function, code) : not_found;
  });
}

int cuLaunchKernel(Module* code, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Stream* stream, void** arguments, void** extra) {
  const Launch launch = {
      code, {blocks, grid_y, grid_z}, {threads, block_y, block_z}, shared_bytes, arguments, extra};
  return call_on_stream(__func__, stream, [&](Gpu& gpu) {
    Work work;
    const int status = prepare(gpu, launch, &work);
    if (status == success) stream->enqueue(std::move(work));
    return status;
  });
}

/// Not CUDA's. See `State::counts`.
long stand_in_count(const char* name) {
  const std::scoped_lock lock(state().mutex);
  return state().counts[name];
}

}  // extern "C"
}  // namespace stand_in
