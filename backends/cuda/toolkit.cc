#include "backends/cuda/toolkit.h"

#include "backends/shared_library.h"
#include "jit/support/fail.h"
#include "runtime/support/environment.h"

namespace ingot::cuda {
namespace {

/// `versions` are the library's in CUDA 11, 12 and 13. A driver runs none from a later release than
/// its own.
backends::SharedLibrary open(std::string_view name, std::array<int, 3> versions) {
  int release = 13;
  try {
    release = std::min(driver_version() / 1000, release);
  } catch (const DeviceError&) {
    release = 13;  // A plan is being shown, on a machine with no driver.
  }
  std::vector<std::string> files;
  for (; release >= 11; --release) {
    files.push_back(fmt::format("lib{}.so.{}", name, versions[release - 11]));
    files.push_back(in_toolkit(files.back()));
  }
  return {name, files, ""};
}

}  // namespace

std::string in_toolkit(const std::string& library) {
  return runtime::environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64/" + library;
}

#define INGOT_BIND(name, symbol, ...) library.bind(name, #symbol);
#define INGOT_BIND_TYPED(name, prefix, real, complex, ...) \
  library.bind((name).of_type[0], #prefix "S" #real);      \
  library.bind((name).of_type[1], #prefix "D" #real);      \
  library.bind((name).of_type[2], #prefix "C" #complex);   \
  library.bind((name).of_type[3], #prefix "Z" #complex);

Cublas::Cublas() {
  const backends::SharedLibrary library = open("cublas", {11, 12, 13});
  INGOT_CUBLAS_FUNCTIONS(INGOT_BIND)
  INGOT_CUBLAS_TYPED_FUNCTIONS(INGOT_BIND_TYPED)
}

Cufft::Cufft() {
  const backends::SharedLibrary library = open("cufft", {10, 11, 12});
  INGOT_CUFFT_FUNCTIONS(INGOT_BIND)
}

Cusolver::Cusolver() {
  const backends::SharedLibrary library = open("cusolver", {11, 11, 12});
  INGOT_CUSOLVER_FUNCTIONS(INGOT_BIND)
  INGOT_CUSOLVER_TYPED_FUNCTIONS(INGOT_BIND_TYPED)
}

Cusparse::Cusparse() {
  const backends::SharedLibrary library = open("cusparse", {11, 12, 12});
  INGOT_CUSPARSE_FUNCTIONS(INGOT_BIND)
}

const Cublas* cublas() {
  static const Cublas* const loaded = backends::load_if_present<Cublas>();
  return loaded;
}

const Cufft* cufft() {
  static const Cufft* const loaded = backends::load_if_present<Cufft>();
  return loaded;
}

const Cusolver* cusolver() {
  static const Cusolver* const loaded = backends::load_if_present<Cusolver>();
  return loaded;
}

const Cusparse* cusparse() {
  static const Cusparse* const loaded = backends::load_if_present<Cusparse>();
  return loaded;
}

}  // namespace ingot::cuda
