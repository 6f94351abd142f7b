// What the stand-in's libcuda calls its errors.
#include "tests/backends/cuda/stand_in/gpu.h"

namespace stand_in {
namespace {

struct ErrorText {
  int status;
  const char* name;
  const char* text;
};

constexpr ErrorText error_texts[] = {
    {invalid_value, "CUDA_ERROR_INVALID_VALUE", "an argument is out of range"},
    {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {invalid_image, "CUDA_ERROR_INVALID_IMAGE", "the image is not valid"},
    {invalid_context, "CUDA_ERROR_INVALID_CONTEXT", "no context is current"},
    {no_binary_for_gpu, "CUDA_ERROR_NO_BINARY_FOR_GPU", "the image is for another GPU"},
    {invalid_ptx, "CUDA_ERROR_INVALID_PTX", "the kernel exceeds a limit"},
    {invalid_handle, "CUDA_ERROR_INVALID_HANDLE", "the handle is not of this context"},
    {illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS", "an address is out of range"},
    {out_of_resources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "the launch needs too much"},
    {illegal_instruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "threads diverged, or lost their code"},
    {misaligned_address, "CUDA_ERROR_MISALIGNED_ADDRESS", "an address is misaligned"},
};

int describe(int status, const char* ErrorText::* part, const char** out) {
  for (const ErrorText& error : error_texts) {
    if (error.status != status) continue;
    *out = error.*part;
    return success;
  }
  *out = nullptr;
  return invalid_value;
}

}  // namespace

extern "C" {

int cuGetErrorName(int status, const char** out) { return describe(status, &ErrorText::name, out); }

int cuGetErrorString(int status, const char** out) {
  return describe(status, &ErrorText::text, out);
}

}  // extern "C"
}  // namespace stand_in
