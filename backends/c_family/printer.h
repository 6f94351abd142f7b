// Prints a kernel as CUDA C++ or OpenCL C. The source stands alone: it includes no header.
//
// The calling convention
//   - The one entry point is called `jit::name_of(kernel)`, and is `extern "C"` in CUDA.
//   - First come the buffers that are not scratch, in order. In CUDA each is one pointer, with its
//     offset already added. In OpenCL each is two arguments: the memory object, and a `long` offset
//     in elements.
//   - Then comes each parameter in its own type, with bool as one byte.
//   - The grid has one dimension, and a block or work-group for each group. Its size is
//     `kernel.lanes`, a power of two from 1 to 256. All shared memory is static.
//   - But CUDA's groups of a warp or less lie side by side, `groups_in_block` to a block. Such a
//     kernel takes the number of groups last, in its index type.
//
// All that CUDA source uses beyond C++17
//   - __global__, __device__, __forceinline__, __shared__, __launch_bounds__(n), #pragma unroll
//   - threadIdx.x, blockIdx.x, __syncthreads(), __syncwarp(mask), __attribute__((aligned(n)))
//   - __shfl_sync(mask, unsigned value, int lane, int width), with that many lanes in the mask
//   - atomicAdd on unsigned, unsigned long long, float and double; atomicCAS on unsigned
//   - __fadd_rn, __fsub_rn, __fmul_rn, __dadd_rn, __dsub_rn, __dmul_rn
//   - __float_as_uint, __uint_as_float, __double_as_longlong, __longlong_as_double
//   - the functions of <math.h>, such as expf and exp; min and max on int
//   - inline PTX in `float from_half(unsigned short)` and `unsigned short to_half(float)`. Source
//     compiled with INGOT_HALF_CONVERSIONS defined leaves these two for its includer to supply.
//     `to_bfloat` has some too, if __CUDA_ARCH__ is 800 or more.
// Vectors are read and written through pointers to aligned structs, so a host compiler needs
// -fno-strict-aliasing.
#pragma once

#include <string>

#include "jit/kernel/kernel.h"

namespace ingot::c_family {

struct Dialect;

extern const Dialect cuda;
extern const Dialect opencl;

/// The shared memory that a kernel may need beside its scratch buffers, for work across lanes. A
/// target leaves this much out of its `scratch_bytes`.
inline constexpr int exchange_bytes = 2048;

/// With fewer lanes than this, a group's accesses would not fill the pieces that memory moves in.
inline constexpr int least_packed_lanes = 4;

/// A multiprocessor holds few blocks, so blocks of one warp would leave half of it idle.
int groups_in_block(const jit::Kernel& kernel, const Dialect& dialect);

std::string print(const jit::Kernel& kernel, const Dialect& dialect);

}  // namespace ingot::c_family
