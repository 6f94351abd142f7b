// The functions of cuBLAS, cuFFT, cuSOLVER and cuSPARSE that Ingot calls, found at run time. Each
// returns 0 for success.
#pragma once

#include <ingot/dtype.h>

#include <array>
#include <cstddef>
#include <string>

#include "backends/cuda/driver.h"

namespace ingot::cuda {

/// The path that a library has if the CUDA toolkit is installed.
std::string in_toolkit(const std::string& library);

using BlasHandle = struct OpaqueBlas*;
using SolverHandle = struct OpaqueSolver*;
using JacobiOptions = struct OpaqueJacobi*;
using SparseHandle = struct OpaqueSparse*;
/// Of a sparse matrix or a dense vector.
using Descriptor = struct OpaqueDescriptor*;

/// The values of `cudaDataType`, `cublasComputeType_t` and `cublasFillMode_t`.
enum class DataType : int {
  float32 = 0,
  float64 = 1,
  float16 = 2,
  int8 = 3,
  complex64 = 4,
  complex128 = 5,
  int32 = 10,
  bfloat16 = 14,
};
enum class ComputeType : int { float32 = 68, float64 = 70, int32 = 72 };
enum class Fill : int { lower = 0 };

// A typed row stands for four functions: a prefix, then S or D and the real name, or C or Z and the
// complex name.
// clang-format off
#define INGOT_CUBLAS_FUNCTIONS(ROW)                                                               \
  ROW(create,     cublasCreate_v2,            BlasHandle*)                                        \
  ROW(set_stream, cublasSetStream_v2,         BlasHandle, Stream)                                 \
  ROW(set_math,   cublasSetMathMode,          BlasHandle, int)                                    \
  ROW(gemm,       cublasGemmStridedBatchedEx, BlasHandle, int, int, int, int, int, const void*,   \
                                              const void*, DataType, int, long long,              \
                                              const void*, DataType, int, long long, const void*, \
                                              void*, DataType, int, long long, int,               \
                                              ComputeType, int)

#define INGOT_CUBLAS_TYPED_FUNCTIONS(ROW)                                  \
  ROW(getrf_batched, cublas, getrfBatched, getrfBatched,                   \
      BlasHandle, int, void*, int, void*, void*, int)                      \
  ROW(getrs_batched, cublas, getrsBatched, getrsBatched,                   \
      BlasHandle, int, int, int, void*, int, void*, void*, int, int*, int)

#define INGOT_CUSOLVER_FUNCTIONS(ROW)                                        \
  ROW(create,              cusolverDnCreate,           SolverHandle*)        \
  ROW(set_stream,          cusolverDnSetStream,        SolverHandle, Stream) \
  ROW(create_eigh_options, cusolverDnCreateSyevjInfo,  JacobiOptions*)       \
  ROW(create_svd_options,  cusolverDnCreateGesvdjInfo, JacobiOptions*)

#define INGOT_CUSOLVER_TYPED_FUNCTIONS(ROW)                                                      \
  ROW(potrf_size, cusolverDn, potrf_bufferSize, potrf_bufferSize,                                \
      SolverHandle, Fill, int, void*, int, int*)                                                 \
  ROW(potrf, cusolverDn, potrf, potrf,                                                           \
      SolverHandle, Fill, int, void*, int, void*, int, void*)                                    \
  ROW(potrf_batched, cusolverDn, potrfBatched, potrfBatched,                                     \
      SolverHandle, Fill, int, void*, int, void*, int)                                           \
  ROW(getrf_size, cusolverDn, getrf_bufferSize, getrf_bufferSize,                                \
      SolverHandle, int, int, void*, int, int*)                                                  \
  ROW(getrf, cusolverDn, getrf, getrf,                                                           \
      SolverHandle, int, int, void*, int, void*, void*, void*)                                   \
  ROW(getrs, cusolverDn, getrs, getrs,                                                           \
      SolverHandle, int, int, int, void*, int, void*, void*, int, void*)                         \
  ROW(geqrf_size, cusolverDn, geqrf_bufferSize, geqrf_bufferSize,                                \
      SolverHandle, int, int, void*, int, int*)                                                  \
  ROW(geqrf, cusolverDn, geqrf, geqrf,                                                           \
      SolverHandle, int, int, void*, int, void*, void*, int, void*)                              \
  ROW(orgqr_size, cusolverDn, orgqr_bufferSize, ungqr_bufferSize,                                \
      SolverHandle, int, int, int, void*, int, void*, int*)                                      \
  ROW(orgqr, cusolverDn, orgqr, ungqr,                                                           \
      SolverHandle, int, int, int, void*, int, void*, void*, int, void*)                         \
  ROW(gesvd_size, cusolverDn, gesvd_bufferSize, gesvd_bufferSize,                                \
      SolverHandle, int, int, int*)                                                              \
  ROW(gesvd, cusolverDn, gesvd, gesvd,                                                           \
      SolverHandle, signed char, signed char, int, int, void*, int, void*, void*, int, void*,    \
      int, void*, int, void*, void*)                                                             \
  ROW(gesvdj_batched_size, cusolverDn, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize,       \
      SolverHandle, int, int, int, void*, int, void*, void*, int, void*, int, int*,              \
      JacobiOptions, int)                                                                        \
  ROW(gesvdj_batched, cusolverDn, gesvdjBatched, gesvdjBatched,                                  \
      SolverHandle, int, int, int, void*, int, void*, void*, int, void*, int, void*, int, void*, \
      JacobiOptions, int)                                                                        \
  ROW(syevd_size, cusolverDn, syevd_bufferSize, heevd_bufferSize,                                \
      SolverHandle, int, Fill, int, void*, int, void*, int*)                                     \
  ROW(syevd, cusolverDn, syevd, heevd,                                                           \
      SolverHandle, int, Fill, int, void*, int, void*, void*, int, void*)                        \
  ROW(syevj_batched_size, cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize,          \
      SolverHandle, int, Fill, int, void*, int, void*, int*, JacobiOptions, int)                 \
  ROW(syevj_batched, cusolverDn, syevjBatched, heevjBatched,                                     \
      SolverHandle, int, Fill, int, void*, int, void*, void*, int, void*, JacobiOptions, int)

#define INGOT_CUFFT_FUNCTIONS(ROW)                                                             \
  ROW(create,         cufftCreate,            int*)                                            \
  ROW(set_allocating, cufftSetAutoAllocation, int, int)                                        \
  ROW(plan,           cufftMakePlanMany,      int, int, int*, int*, int, int, int*, int, int,  \
                                              int, int, std::size_t*)                          \
  ROW(set_work_area,  cufftSetWorkArea,       int, void*)                                      \
  ROW(set_stream,     cufftSetStream,         int, Stream)                                     \
  ROW(execute,        cufftXtExec,            int, void*, void*, int)                          \
  ROW(destroy,        cufftDestroy,           int)

#define INGOT_CUSPARSE_FUNCTIONS(ROW)                                                             \
  ROW(create,         cusparseCreate,          SparseHandle*)                                     \
  ROW(set_stream,     cusparseSetStream,       SparseHandle, Stream)                              \
  ROW(create_matrix,  cusparseCreateCsr,       Descriptor*, std::int64_t, std::int64_t,           \
                                               std::int64_t, void*, void*, void*, int, int, int,  \
                                               DataType)                                          \
  ROW(create_vector,  cusparseCreateDnVec,     Descriptor*, std::int64_t, void*, DataType)        \
  ROW(destroy_matrix, cusparseDestroySpMat,    Descriptor)                                        \
  ROW(destroy_vector, cusparseDestroyDnVec,    Descriptor)                                        \
  ROW(product_size,   cusparseSpMV_bufferSize, SparseHandle, int, const void*, Descriptor,        \
                                               Descriptor, const void*, Descriptor, DataType,     \
                                               int, std::size_t*)                                 \
  ROW(product,        cusparseSpMV,            SparseHandle, int, const void*, Descriptor,        \
                                               Descriptor, const void*, Descriptor, DataType,     \
                                               int, void*)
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
inline constexpr int cusolver_out_of_memory = 2;
inline constexpr int cusparse_out_of_memory = 2;
inline constexpr int cusparse_int32 = 2;
/// The one for compressed rows that gives the same bits at each run.
inline constexpr int cusparse_repeatable_algorithm = 3;
inline constexpr int cublas_default_algorithm = -1;
/// The math mode in which the parts of a long sum are not rounded to the result's type.
inline constexpr int cublas_full_precision_sums = 16;

/// A function for each of float32, float64, complex64 and complex128.
template <class Function>
struct Typed {
  std::array<Function*, 4> of_type = {};

  Function* operator[](DType type) const {
    return of_type[static_cast<int>(type) - static_cast<int>(float32)];
  }
};

#define INGOT_ROW(name, symbol, ...) int (*name)(__VA_ARGS__) = nullptr;
#define INGOT_TYPED_ROW(name, prefix, real, complex, ...) Typed<int(__VA_ARGS__)> name;
struct Cublas {
  Cublas();
  INGOT_CUBLAS_FUNCTIONS(INGOT_ROW)
  INGOT_CUBLAS_TYPED_FUNCTIONS(INGOT_TYPED_ROW)
};
struct Cufft {
  Cufft();
  INGOT_CUFFT_FUNCTIONS(INGOT_ROW)
};
struct Cusolver {
  Cusolver();
  INGOT_CUSOLVER_FUNCTIONS(INGOT_ROW)
  INGOT_CUSOLVER_TYPED_FUNCTIONS(INGOT_TYPED_ROW)
};
struct Cusparse {
  Cusparse();
  INGOT_CUSPARSE_FUNCTIONS(INGOT_ROW)
};
#undef INGOT_ROW
#undef INGOT_TYPED_ROW

/// Null if it is not installed.
const Cublas* cublas();
const Cufft* cufft();
const Cusolver* cusolver();
const Cusparse* cusparse();

}  // namespace ingot::cuda
