// The functions of cuBLAS and cuFFT that Ingot calls, found at run time. Each returns 0 for
// success.
#pragma once

#include <cstddef>
#include <string>

#include "backends/cuda/driver.h"

namespace ingot::cuda {

/// The path that a library has if the CUDA toolkit is installed.
std::string in_toolkit(const std::string& library);

using BlasHandle = struct OpaqueBlas*;

// clang-format off
#define INGOT_GEMM_PARAMETERS                                                      \
  BlasHandle, int, int, int, int, int, const void*, const void*, int, long long,  \
  const void*, int, long long, const void*, void*, int, long long, int

#define INGOT_CUBLAS_FUNCTIONS(ROW)                                    \
  ROW(create,     cublasCreate_v2,           BlasHandle*)              \
  ROW(set_stream, cublasSetStream_v2,        BlasHandle, Stream)       \
  ROW(sgemm,      cublasSgemmStridedBatched, INGOT_GEMM_PARAMETERS)    \
  ROW(dgemm,      cublasDgemmStridedBatched, INGOT_GEMM_PARAMETERS)    \
  ROW(cgemm,      cublasCgemmStridedBatched, INGOT_GEMM_PARAMETERS)    \
  ROW(zgemm,      cublasZgemmStridedBatched, INGOT_GEMM_PARAMETERS)

#define INGOT_CUFFT_FUNCTIONS(ROW)                                                             \
  ROW(create,         cufftCreate,            int*)                                            \
  ROW(set_allocating, cufftSetAutoAllocation, int, int)                                        \
  ROW(plan,           cufftMakePlanMany,      int, int, int*, int*, int, int, int*, int, int,  \
                                              int, int, std::size_t*)                          \
  ROW(set_work_area,  cufftSetWorkArea,       int, void*)                                      \
  ROW(set_stream,     cufftSetStream,         int, Stream)                                     \
  ROW(execute,        cufftXtExec,            int, void*, void*, int)                          \
  ROW(destroy,        cufftDestroy,           int)
// clang-format on

/// The values of `cufftType`.
enum class FftType : int {
  real_to_complex = 0x2a,
  complex_to_real = 0x2c,
  complex = 0x29,
  double_real_to_complex = 0x6a,
  double_complex_to_real = 0x6c,
  double_complex = 0x69,
};
inline constexpr int cufft_out_of_memory = 2;
inline constexpr int cublas_out_of_memory = 3;

#define INGOT_ROW(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;
struct Cublas {
  Cublas();
  INGOT_CUBLAS_FUNCTIONS(INGOT_ROW)
};
struct Cufft {
  Cufft();
  INGOT_CUFFT_FUNCTIONS(INGOT_ROW)
};
#undef INGOT_ROW

/// Null if it is not installed.
const Cublas* cublas();
const Cufft* cufft();

}  // namespace ingot::cuda
