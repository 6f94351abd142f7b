#include "backends/host/blas.h"

#include <mutex>
#include <optional>

#include "backends/shared_library.h"
#include "jit/fail.h"
#include "runtime/fork.h"
#include "runtime/libraries.h"

namespace ingot::host {
namespace {

struct Blas {
  Blas() {
    try {
      // A LAPACK's handle reaches the BLAS that it links too.
      library.emplace(
          "LAPACK", std::vector<std::string>{"libopenblas.so.0", "liblapack.so.3", "libblas.so.3"},
          "install OpenBLAS (on Debian, libopenblas0)");
      library->bind_if_present(set_threads, "openblas_set_num_threads");
      library->bind_if_present(get_threads, "openblas_get_num_threads");
      // An OpenMP build follows each thread's own limit. Setting its global one could leave it
      // waiting for threads that the application's limit denies it.
      constexpr int with_openmp = 2;
      int (*threading)() = nullptr;
      library->bind_if_present(threading, "openblas_get_parallel");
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
  void (*set_threads)(int) = nullptr;
  int (*get_threads)() = nullptr;
  bool by_thread = false;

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
  if (state.get_threads == nullptr) return;
  const std::scoped_lock lock(state.mutex);
  if (!state.by_thread && state.users++ > 0) return;
  int& before = state.by_thread ? own_threads_before_ : state.threads_before;
  before = state.get_threads();
  if (before > 1) state.set_threads(1);
}

SerialBlas::~SerialBlas() {
  Blas& state = blas();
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
  blas().library->bind(routine, (name + "_").c_str());
  return reinterpret_cast<void*>(routine);
}

}  // namespace ingot::host
