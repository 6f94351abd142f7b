#include "backends/cuda/toolkit.h"

#include "backends/shared_library.h"
#include "jit/fail.h"
#include "runtime/environment.h"

namespace ingot::cuda {
namespace {

/// `newest` is the library's version in CUDA 13. It falls by one with each release before that,
/// and a driver runs none from a later release than its own.
backends::SharedLibrary open(std::string_view name, int newest) {
  int release = 13;
  try {
    release = std::min(driver_version() / 1000, release);
  } catch (const DeviceError&) {
    release = 13;  // A plan is being shown, on a machine with no driver.
  }
  std::vector<std::string> files;
  for (; release >= 11; --release) {
    files.push_back(fmt::format("lib{}.so.{}", name, newest - 13 + release));
    files.push_back(in_toolkit(files.back()));
  }
  return {name, files, ""};
}

}  // namespace

std::string in_toolkit(const std::string& library) {
  return runtime::environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64/" + library;
}

#define INGOT_BIND(name, symbol, ...) library.bind(name, #symbol);

Cublas::Cublas() {
  const backends::SharedLibrary library = open("cublas", 13);
  INGOT_CUBLAS_FUNCTIONS(INGOT_BIND)
}

Cufft::Cufft() {
  const backends::SharedLibrary library = open("cufft", 12);
  INGOT_CUFFT_FUNCTIONS(INGOT_BIND)
}

const Cublas* cublas() {
  static const Cublas* const loaded = backends::load_if_present<Cublas>();
  return loaded;
}

const Cufft* cufft() {
  static const Cufft* const loaded = backends::load_if_present<Cufft>();
  return loaded;
}

}  // namespace ingot::cuda
