#include "backends/host/blas.h"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <optional>
#include <semaphore>

#include "backends/shared_library.h"
#include "jit/support/fail.h"
#include "runtime/observe/libraries.h"
#include "runtime/support/fork.h"

namespace ingot::host {
namespace {

/// OpenBLAS has a fixed number of buffers, and may crash when more threads than that enter it.
int most_callers(std::string_view configuration) {
  constexpr std::string_view label = "MAX_THREADS=";
  const std::size_t at = configuration.find(label);
  int most = 1;
  if (at != std::string_view::npos)
    std::from_chars(&configuration[at] + label.size(), configuration.end(), most);
  return std::max(most, 1);
}

struct Blas {
  Blas() {
    try {
      // The first is a wheel's, whose names have a prefix. A LAPACK's handle reaches its BLAS too.
      library.emplace("LAPACK",
                      std::vector<std::string>{"libscipy_openblas.so", "libopenblas.so.0",
                                               "liblapack.so.3", "libblas.so.3"},
                      "install OpenBLAS (on Debian, libopenblas0)");
      const char* (*configuration)() = nullptr;
      library->bind_if_present(configuration, "scipy_openblas_get_config");
      prefix = configuration != nullptr ? "scipy_" : "";
      const auto bind = [&](auto& function, const char* name) {
        library->bind_if_present(function, (prefix + name).c_str());
      };
      bind(set_threads, "openblas_set_num_threads");
      bind(get_threads, "openblas_get_num_threads");
      bind(configuration, "openblas_get_config");
      if (configuration != nullptr) seats.emplace(most_callers(configuration()));
      // An OpenMP build follows each thread's own limit. Setting its global one could leave it
      // waiting for threads that the application's limit denies it.
      constexpr int with_openmp = 2;
      int (*threading)() = nullptr;
      bind(threading, "openblas_get_parallel");
      by_thread = threading != nullptr && threading() == with_openmp;
      if (!by_thread) return;
      library->bind(set_threads, "omp_set_num_threads");
      library->bind(get_threads, "omp_get_max_threads");
    } catch (const DeviceError& error) {
      problem = error.what();
    }
  }

  std::optional<backends::SharedLibrary> library;
  std::string problem;
  std::string prefix;
  void (*set_threads)(int) = nullptr;
  int (*get_threads)() = nullptr;
  bool by_thread = false;
  std::optional<std::counting_semaphore<>> seats;

  runtime::BriefMutex mutex;
  int users = 0;
  int threads_before = 1;
};

Blas& blas() {
  static auto* const instance = new Blas;
  return *instance;
}

}  // namespace

bool has_blas() { return runtime::is_library_enabled("blas") && blas().library; }

SerialBlas::SerialBlas() {
  Blas& state = blas();
  if (state.seats) state.seats->acquire();
  if (state.get_threads == nullptr) return;
  const std::scoped_lock lock(state.mutex);
  if (!state.by_thread && state.users++ > 0) return;
  int& before = state.by_thread ? own_threads_before_ : state.threads_before;
  before = state.get_threads();
  if (before > 1) state.set_threads(1);
}

SerialBlas::~SerialBlas() {
  Blas& state = blas();
  if (state.seats) state.seats->release();
  if (state.get_threads == nullptr) return;
  const std::scoped_lock lock(state.mutex);
  if (!state.by_thread && --state.users > 0) return;
  const int before = state.by_thread ? own_threads_before_ : state.threads_before;
  if (before > 1) state.set_threads(before);
}

void* find_routine(const std::string& name) {
  if (!runtime::is_library_enabled("blas"))
    fail<DeviceError>("linalg needs LAPACK, but 'blas' is among the disabled libraries");
  if (!blas().library) throw DeviceError(blas().problem);
  void (*routine)() = nullptr;
  blas().library->bind(routine, (blas().prefix + name + "_").c_str());
  return reinterpret_cast<void*>(routine);
}

}  // namespace ingot::host
