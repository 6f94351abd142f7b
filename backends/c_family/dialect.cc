#include "backends/c_family/dialect.h"

#include "backends/c_family/printer.h"

namespace ingot::c_family {

constinit const Dialect cuda = {
    .integers = {"signed char", "short", "int", "long long", "unsigned char", "unsigned short",
                 "unsigned", "unsigned long long"},
    .vector = "Vector<$T, $count>",
    .vector_definition = R"(template <class T, int count>
struct alignas(sizeof(T) * count) Vector {
  T elements[count];
};)",
    .entry = R"(extern "C" __global__ void __launch_bounds__($lanes))",
    .function = "static __device__ __forceinline__",
    .shared_array = "__shared__ ",
    .takes_offsets = false,
    .lane = "threadIdx.x",
    .group = "blockIdx.x",
    .barrier = "__syncthreads();",
    .warp_barrier = "__syncwarp($mask);",
    .float32_suffix = "f",
    .add = {"__fadd_rn", "__dadd_rn"},
    .subtract = {"__fsub_rn", "__dsub_rn"},
    .multiply = {"__fmul_rn", "__dmul_rn"},
    .to_bits = {"__float_as_uint", "__double_as_longlong"},
    .from_bits = {"__uint_as_float", "__longlong_as_double"},
    .half_conversions = R"(#ifndef INGOT_HALF_CONVERSIONS
__device__ __forceinline__ float from_half(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

__device__ __forceinline__ unsigned short to_half(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif)",
    .bfloat_conversion = R"(__device__ __forceinline__ unsigned short to_bfloat(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
})",
    .atomic_add = {"atomicAdd", "atomicAdd"},
    .compare_and_swap = {"atomicCAS", "atomicCAS"},
    .adds_floats = true,
    .warp = 32};

constinit const Dialect opencl = {
    .pragma = "#pragma OPENCL FP_CONTRACT OFF",
    .float64_pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable",
    .atomics64_pragma = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable",
    .integers = {"char", "short", "int", "long", "uchar", "ushort", "uint", "ulong"},
    .vector = "$native$count",
    .entry = "__kernel __attribute__((reqd_work_group_size($lanes, 1, 1))) void",
    .function = "static inline",
    .global_pointer = "__global ",
    .shared_pointer = "__local ",
    .shared_array = "__local ",
    .takes_offsets = true,
    .lane = "get_local_id(0)",
    .group = "get_group_id(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    .to_bits = {"as_uint", "as_ulong"},
    .from_bits = {"as_float", "as_double"},
    .half_conversions = R"(static inline float from_half(ushort bits) {
  return vload_half(0, (const half*)&bits);
}

static inline ushort to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
})",
    .atomic_add = {"atomic_add", "atom_add"},
    .compare_and_swap = {"atomic_cmpxchg", "atom_cmpxchg"},
    .adds_floats = false,
    .warp = 0};

}  // namespace ingot::c_family
