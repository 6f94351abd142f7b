// The stand-in's libnvrtc. It knows three architectures, and refuses options that it cannot model.
#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <stdexcept>

#include "tests/backends/cuda/stand_in/compiler.h"
#include "tests/backends/cuda/stand_in/injection.h"

namespace {

constexpr int invalid_option = 5;
constexpr int compilation_failed = 6;

constexpr std::array architectures = {75, 80, 90};
constexpr std::array<std::string_view, 6> modelled_options = {"--std=c++17",      "--fmad=false",
                                                              "--ftz=false",      "--prec-div=true",
                                                              "--prec-sqrt=true", "--minimal"};

struct Program {
  std::string source;
  std::string log;
  std::string cubin;
  std::string ptx;
};

bool read_options(std::span<const char* const> options, stand_in::Image& image) {
  bool contracts = true;
  for (const std::string_view option : options) {
    if (option == "--fmad=false") contracts = false;
    if (option.starts_with("--gpu-architecture=")) {
      image.is_ptx = option.find("=compute_") != std::string_view::npos;
      image.architecture = std::stoi(std::string(option.substr(option.find('_') + 1)));
    } else if (std::ranges::count(modelled_options, option) == 0) {
      return false;
    }
  }
  return !contracts && std::ranges::count(architectures, image.architecture) == 1;
}

int give_size(const std::string& text, std::size_t* size) {
  *size = text.size() + 1;
  return 0;
}

int give(const std::string& text, char* out) {
  std::memcpy(out, text.c_str(), text.size() + 1);
  return 0;
}

}  // namespace

extern "C" {

const char* nvrtcGetErrorString(int result) {
  return result == invalid_option ? "NVRTC_ERROR_INVALID_OPTION" : "NVRTC_ERROR_COMPILATION";
}

int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = architectures.size();
  return 0;
}

int nvrtcGetSupportedArchs(int* out) {
  std::ranges::copy(architectures, out);
  return 0;
}

int nvrtcCreateProgram(Program** program, const char* source, const char* /*name*/,
                       int /*header_count*/, const char* const* /*headers*/,
                       const char* const* /*header_names*/) {
  *program = new Program{.source = source};
  return 0;
}

int nvrtcDestroyProgram(Program** program) {
  delete *program;
  *program = nullptr;
  return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
  if (const int error = stand_in::injected_error(__func__)) {
    program->log = "kernel.cu(1): error: injected by the stand-in\n";
    return error;
  }
  try {
    stand_in::Image image;
    if (!read_options({options, options + count}, image)) return invalid_option;
    stand_in::compile(program->source, image);
    (image.is_ptx ? program->ptx : program->cubin) = image.text();
    return 0;
  } catch (const std::exception& error) {
    program->log = error.what();
    return compilation_failed;
  }
}

int nvrtcGetProgramLogSize(Program* from, std::size_t* size) { return give_size(from->log, size); }
int nvrtcGetProgramLog(Program* from, char* out) { return give(from->log, out); }
int nvrtcGetCUBINSize(Program* from, std::size_t* size) { return give_size(from->cubin, size); }
int nvrtcGetCUBIN(Program* from, char* out) { return give(from->cubin, out); }
int nvrtcGetPTXSize(Program* from, std::size_t* size) { return give_size(from->ptx, size); }
int nvrtcGetPTX(Program* from, char* out) { return give(from->ptx, out); }

}  // extern "C"
