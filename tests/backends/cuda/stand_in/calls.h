// What the functions of the stand-in's libcuda share: its state, and the checks on every call.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "tests/backends/cuda/stand_in/gpu.h"
#include "tests/backends/cuda/stand_in/injection.h"

namespace stand_in {

struct Module;

/// The start of `CUDA_KERNEL_NODE_PARAMS`.
struct Launch {
  Module* code;
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned shared_bytes;
  void** arguments;
  void** extra;
};

/// Checks a launch, and gives the work that runs it with a copy of its arguments.
int prepare(Gpu& gpu, const Launch& launch, Work* work);

struct State {
  std::mutex mutex;
  /// The second is small, and newer than the compiler, so it takes only PTX.
  std::array<Gpu, 2> gpus = {Gpu(0, 90, std::size_t{8} << 30), Gpu(1, 120, 64 << 20)};
  std::map<const std::byte*, std::size_t> pinned;
  /// How often each function was called, and under "kernel" how many of those have run.
  std::map<std::string, long, std::less<>> counts;
  pid_t initialized_by = 0;
  bool exited = false;
};

inline State& state() {
  static auto* const instance = new State;
  return *instance;
}

/// The contexts that this thread has pushed.
struct Contexts {
  std::array<Gpu*, 16> stack;
  std::size_t depth;
};
inline thread_local Contexts contexts;

template <class Body>
int call(const char* function, Body body) {
  const std::scoped_lock lock(state().mutex);
  if (state().initialized_by == 0) return not_initialized;
  if (state().exited || state().initialized_by != getpid()) {
    std::fprintf(stderr, "stand-in: %s was called after exit or in a forked child\n", function);
    std::abort();
  }
  ++state().counts[function];
  const int injected = injected_error(function);
  return injected != success ? injected : body();
}

template <class Body>
int call_on_device(const char* function, int ordinal, Body body) {
  return call(function, [&]() -> int {
    const bool exists = ordinal >= 0 && ordinal < std::ssize(state().gpus);
    return exists ? body(state().gpus[ordinal]) : invalid_device;
  });
}

template <class Body>
int call_in_context(const char* function, Body body) {
  return call(function, [&]() -> int {
    if (contexts.depth == 0) return invalid_context;
    Gpu& gpu = *contexts.stack[contexts.depth - 1];
    return gpu.fault != success ? gpu.fault : body(gpu);
  });
}

/// It replaces the handle of a default stream with that stream.
template <class Body>
int call_on_stream(const char* function, Stream*& stream, Body body) {
  return call_in_context(function, [&](Gpu& gpu) -> int {
    stream = gpu.resolve(stream);
    return stream != nullptr && &stream->gpu == &gpu ? body(gpu) : invalid_handle;
  });
}

template <class T, class Value>
int give(T* out, const Value& value) {
  *out = value;
  return success;
}

}  // namespace stand_in
