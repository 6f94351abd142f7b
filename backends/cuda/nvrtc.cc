#include "backends/cuda/nvrtc.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "backends/compile_failure.h"
#include "backends/cuda/toolkit.h"
#include "backends/shared_library.h"
#include "jit/support/fail.h"

namespace ingot::cuda {
namespace {

/// NVRTC loads a second library by name alone, which fails if their folder is not on the library
/// path. Once that is loaded, the name finds it.
void load_builtins_beside(const void* symbol, int major, int minor) {
  Dl_info found{};
  if (dladdr(symbol, &found) == 0) return;
  const std::string_view path = found.dli_fname;
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  dlopen(fmt::format("{}libnvrtc-builtins.so.{}.{}", folder, major, minor).c_str(), RTLD_NOW);
}

}  // namespace

std::vector<std::string> Nvrtc::files(int driver_major) {
  struct Release {
    int major;
    const char* suffix;
  };
  std::vector<Release> releases = {{13, ".13"}, {12, ".12"}, {11, ".11.2"}, {0, ""}};
  std::ranges::stable_partition(releases, [&](Release release) {
    return driver_major == 0 || release.major <= driver_major;
  });
  std::vector<std::string> all;
  for (const Release release : releases) {
    all.push_back(fmt::format("libnvrtc.so{}", release.suffix));
    all.push_back(in_toolkit(all.back()));
  }
  return all;
}

Nvrtc::Nvrtc(const std::vector<std::string>& files) {
  const backends::SharedLibrary library(
      "NVRTC", files,
      "install the CUDA toolkit or just NVRTC (nvidia-cuda-nvrtc on PyPI, cuda-nvrtc on "
      "conda-forge), and outside Python add its folder to LD_LIBRARY_PATH");
#define INGOT_ROW(name, symbol, ...) library.bind(api_.name, #symbol);
  INGOT_NVRTC_FUNCTIONS(INGOT_ROW)
#undef INGOT_ROW
  library.bind(api_.error_text, "nvrtcGetErrorString");

  check(api_.version(&major_, &minor_));
  load_builtins_beside(reinterpret_cast<const void*>(api_.version), major_, minor_);
  int count = 0;
  check(api_.architecture_count(&count));
  architectures_.resize(count);
  check(api_.architectures(architectures_.data()));
  std::ranges::sort(architectures_);
}

std::string Nvrtc::name() const { return fmt::format("NVRTC {}.{}", major_, minor_); }

std::string Nvrtc::identity() const {
  Dl_info library{};
  struct stat file = {};
  if (dladdr(reinterpret_cast<const void*>(api_.version), &library) != 0)
    stat(library.dli_fname, &file);
  return fmt::format("{} {} {}", name(), file.st_size, file.st_mtime);
}

void Nvrtc::check(int result) const {
  if (result != 0) fail<DeviceError>("NVRTC failed: {}", api_.error_text(result));
}

Output Nvrtc::output_for(int architecture) const {
  const auto newer = std::ranges::upper_bound(architectures_, architecture);
  if (newer == architectures_.begin()) {
    fail<DeviceError>("{} no longer supports compute capability {}.{}; install an older NVRTC",
                      name(), architecture / 10, architecture % 10);
  }
  const int known = *std::prev(newer);
  return {known == architecture ? Output::Format::cubin : Output::Format::ptx, known};
}

std::string Nvrtc::compile(const std::string& source, Output output) const {
  const bool cubin = output.format == Output::Format::cubin;
  const std::string architecture =
      fmt::format("--gpu-architecture={}_{}", cubin ? "sm" : "compute", output.architecture);
  std::vector options = {architecture.c_str(), "--std=c++17",     "--fmad=false",
                         "--ftz=false",        "--prec-div=true", "--prec-sqrt=true"};
  // Leaves out the declarations for textures and the like, which take long to parse.
  if (std::pair(major_, minor_) >= std::pair(12, 4)) options.push_back("--minimal");

  NvrtcProgram program = nullptr;
  check(api_.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<NvrtcProgram, int (*)(NvrtcProgram*)> owner(&program, api_.destroy);
  const auto read = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  if (const int result = api_.compile(program, static_cast<int>(options.size()), options.data())) {
    const std::string log =
        fmt::format("{}\n{}", api_.error_text(result), read(api_.log_size, api_.log));
    backends::fail_to_compile(name(), log, source, ".cu");
  }
  if (cubin) return read(api_.cubin_size, api_.cubin);
  std::string text = read(api_.ptx_size, api_.ptx);
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace ingot::cuda
