// NVIDIA's run-time compiler, from CUDA C++ to a cubin or PTX. It needs no GPU and no driver.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ingot::cuda {

using NvrtcProgram = struct OpaqueProgram*;

// Each returns 0 for success.
// clang-format off
#define INGOT_NVRTC_FUNCTIONS(ROW)                                                                \
  ROW(version,            nvrtcVersion,              int*, int*)                                  \
  ROW(architecture_count, nvrtcGetNumSupportedArchs, int*)                                        \
  ROW(architectures,      nvrtcGetSupportedArchs,    int*)                                        \
  ROW(create,             nvrtcCreateProgram,        NvrtcProgram*, const char*, const char*,     \
                                                     int, const char* const*, const char* const*) \
  ROW(destroy,            nvrtcDestroyProgram,       NvrtcProgram*)                               \
  ROW(compile,            nvrtcCompileProgram,       NvrtcProgram, int, const char* const*)       \
  ROW(log_size,           nvrtcGetProgramLogSize,    NvrtcProgram, std::size_t*)                  \
  ROW(log,                nvrtcGetProgramLog,        NvrtcProgram, char*)                         \
  ROW(cubin_size,         nvrtcGetCUBINSize,         NvrtcProgram, std::size_t*)                  \
  ROW(cubin,              nvrtcGetCUBIN,             NvrtcProgram, char*)                         \
  ROW(ptx_size,           nvrtcGetPTXSize,           NvrtcProgram, std::size_t*)                  \
  ROW(ptx,                nvrtcGetPTX,               NvrtcProgram, char*)
// clang-format on

struct Output {
  enum class Format { cubin, ptx };
  Format format;
  /// Compute capability 8.6 is 86.
  int architecture;
};

/// Any number of threads may compile at once.
class Nvrtc {
 public:
  /// The files to try, best first. A driver runs code only from an NVRTC whose major version is no
  /// newer than its own, so give that if it is known.
  static std::vector<std::string> files(int driver_major = 0);

  /// Throws a `DeviceError` that says what to install.
  explicit Nvrtc(const std::vector<std::string>& files);

  [[nodiscard]] int major() const { return major_; }
  [[nodiscard]] std::string name() const;
  /// Also which file it is, since the version leaves out the patch level.
  [[nodiscard]] std::string identity() const;

  /// A cubin if it knows the architecture, else the newest PTX that the driver can compile for it.
  /// Throws a `DeviceError` if the architecture is too old.
  [[nodiscard]] Output output_for(int architecture) const;

  /// Arithmetic is IEEE's: nothing is contracted, approximated or flushed.
  [[nodiscard]] std::string compile(const std::string& source, Output output) const;

 private:
  void check(int result) const;

  struct {
#define INGOT_ROW(name, symbol, ...) int (*name)(__VA_ARGS__);
    INGOT_NVRTC_FUNCTIONS(INGOT_ROW)
#undef INGOT_ROW
    const char* (*error_text)(int);
  } api_ = {};
  int major_ = 0;
  int minor_ = 0;
  std::vector<int> architectures_;
};

}  // namespace ingot::cuda
