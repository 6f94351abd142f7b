// Ingot's own declarations of CUDA's functions, against NVIDIA's headers where those are installed.
#include <doctest/doctest.h>

#include <array>
#include <cstdio>
#include <string_view>
#include <type_traits>

#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/toolkit.h"

#if __has_include( \
    <cuda.h>) && __has_include(<nvrtc.h>) && __has_include(<cublas_v2.h>) && __has_include(<cufftXt.h>) && __has_include(<cusolverDn.h>) && __has_include(<cusparse.h>)
#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <nvrtc.h>

using namespace ingot::cuda;

namespace {

/// Equal for types that are passed alike and point to things that are stored alike.
template <class T>
constexpr int layout() {
  if constexpr (std::is_pointer_v<T>) {
    return 16 * layout<std::remove_pointer_t<T>>() + 15;
  } else if constexpr (std::is_scalar_v<T>) {
    return sizeof(T);
  } else {
    return 0;
  }
}

template <class Returned, class... Parameters>
constexpr auto layouts(Returned (*)(Parameters...)) {
  return std::array{layout<Returned>(), layout<Parameters>()...};
}

/// The same, with all pointers alike.
template <class Function>
constexpr auto untyped_layouts(Function function) {
  auto all = layouts(function);
  for (int& each : all) each %= 16;
  return all;
}

template <class Ours, class Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

/// A function's type. The header overloads one name for C++, and this picks what cuBLAS exports.
template <class Function>
Function* exported(Function*);
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void*, const void*, cudaDataType, int, long long, const void*,
                            cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                            long long, int, cublasComputeType_t, cublasGemmAlgo_t);
[[maybe_unused]] Gemm* exported(Gemm* gemm) { return gemm; }

}  // namespace

#define QUOTE(symbol) #symbol

// The header renames a function that has a newer version, which QUOTE then shows.
#define CHECK_ROW(name, symbol, ...)                 \
  CHECK(std::string_view(QUOTE(symbol)) == #symbol); \
  CHECK(layouts(static_cast<int (*)(__VA_ARGS__)>(nullptr)) == layouts(decltype(&::symbol){}));
#define CHECK_UNTYPED_ROW(name, symbol, ...)                           \
  CHECK(untyped_layouts(static_cast<int (*)(__VA_ARGS__)>(nullptr)) == \
        untyped_layouts(decltype(exported(::symbol)){}));
#define CHECK_TYPED_ROW(name, prefix, real, complex, ...)  \
  CHECK_UNTYPED_ROW(name, prefix##S##real, __VA_ARGS__)    \
  CHECK_UNTYPED_ROW(name, prefix##D##real, __VA_ARGS__)    \
  CHECK_UNTYPED_ROW(name, prefix##C##complex, __VA_ARGS__) \
  CHECK_UNTYPED_ROW(name, prefix##Z##complex, __VA_ARGS__)

TEST_CASE("functions and constants are declared as in NVIDIA's headers") {
  INGOT_DRIVER_FUNCTIONS(CHECK_ROW)
  INGOT_NEWER_DRIVER_FUNCTIONS(CHECK_ROW)
  INGOT_NVRTC_FUNCTIONS(CHECK_ROW)
  INGOT_CUFFT_FUNCTIONS(CHECK_ROW)
  INGOT_CUBLAS_FUNCTIONS(CHECK_UNTYPED_ROW)
  INGOT_CUBLAS_TYPED_FUNCTIONS(CHECK_TYPED_ROW)
  INGOT_CUSOLVER_FUNCTIONS(CHECK_ROW)
  INGOT_CUSOLVER_TYPED_FUNCTIONS(CHECK_TYPED_ROW)
  INGOT_CUSPARSE_FUNCTIONS(CHECK_ROW)
  CHECK(same(cusparse_out_of_memory, CUSPARSE_STATUS_ALLOC_FAILED));
  CHECK(same(cusparse_int32, CUSPARSE_INDEX_32I));
  CHECK(same(cusparse_repeatable_algorithm, CUSPARSE_SPMV_CSR_ALG2));
  CHECK(same(0, CUSPARSE_INDEX_BASE_ZERO));
  CHECK(same(0, CUSPARSE_OPERATION_NON_TRANSPOSE));
  CHECK(same(DataType::int8, CUDA_R_8I));
  CHECK(same(DataType::int32, CUDA_R_32I));
  CHECK(same(DataType::float16, CUDA_R_16F));
  CHECK(same(DataType::bfloat16, CUDA_R_16BF));
  CHECK(same(DataType::float32, CUDA_R_32F));
  CHECK(same(DataType::float64, CUDA_R_64F));
  CHECK(same(DataType::complex64, CUDA_C_32F));
  CHECK(same(DataType::complex128, CUDA_C_64F));
  CHECK(same(ComputeType::int32, CUBLAS_COMPUTE_32I));
  CHECK(same(ComputeType::float32, CUBLAS_COMPUTE_32F));
  CHECK(same(ComputeType::float64, CUBLAS_COMPUTE_64F));
  CHECK(same(Fill::lower, CUBLAS_FILL_MODE_LOWER));
  CHECK(same(cublas_default_algorithm, CUBLAS_GEMM_DEFAULT));
  CHECK(same(cublas_full_precision_sums, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  CHECK(same(cusolver_out_of_memory, CUSOLVER_STATUS_ALLOC_FAILED));
  CHECK(same(true, CUSOLVER_EIG_MODE_VECTOR));
  CHECK(same(false, CUSOLVER_EIG_MODE_NOVECTOR));
  CHECK(same(false, CUBLAS_OP_N));
  CHECK(same(FftType::real_to_complex, CUFFT_R2C));
  CHECK(same(FftType::complex_to_real, CUFFT_C2R));
  CHECK(same(FftType::complex, CUFFT_C2C));
  CHECK(same(FftType::double_real_to_complex, CUFFT_D2Z));
  CHECK(same(FftType::double_complex_to_real, CUFFT_Z2D));
  CHECK(same(FftType::double_complex, CUFFT_Z2Z));
  CHECK(same(cufft_out_of_memory, CUFFT_ALLOC_FAILED));
  CHECK(same(cublas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED));
  CHECK(same(true, CUBLAS_OP_T));
  CHECK(same(Result::success, CUDA_SUCCESS));
  CHECK(same(Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY));
  CHECK(same(Result::stub_library, CUDA_ERROR_STUB_LIBRARY));
  CHECK(same(Result::no_device, CUDA_ERROR_NO_DEVICE));
  CHECK(same(Result::unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
  CHECK(same(Attribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  CHECK(same(Attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  CHECK(same(Attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  CHECK(same(Result::invalid_value, CUDA_ERROR_INVALID_VALUE));
  CHECK(same(PointerAttribute::device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL));
  CHECK(same(PointerAttribute::range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR));
  CHECK(same(PointerAttribute::range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE));
  CHECK(same(stream_non_blocking, CU_STREAM_NON_BLOCKING));
  CHECK(stream_per_thread == reinterpret_cast<std::uintptr_t>(CU_STREAM_PER_THREAD));
  CHECK(same(event_without_timing, CU_EVENT_DISABLE_TIMING));
  CHECK(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS));
  CHECK(offsetof(KernelNode, blocks) == offsetof(CUDA_KERNEL_NODE_PARAMS, gridDimX));
  CHECK(offsetof(KernelNode, threads) == offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX));
  CHECK(offsetof(KernelNode, parameters) == offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
}

#else

TEST_CASE("functions and constants are declared as in NVIDIA's headers") {
  std::puts("SKIPPED: the CUDA toolkit's headers are not in /usr/local/cuda/include");
}

#endif
