// All that fusion and scheduling know of a device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "jit/kernel/builder.h"
#include "jit/target/library.h"

namespace ingot::jit {

/// The work-items of a GPU that run in step, and whose accesses to memory are served together.
inline constexpr int warp = 32;

struct Target {
  std::string name;

  /// The size of a SIMD register. 0 means that lanes are the work-items of a group.
  int vector_bytes = 0;
  /// The most work-items in a group.
  int group_size = 0;
  /// The fewest that are worth a group. It is a warp, unless groups can share one.
  int least_group_size = warp;
  /// How many groups it takes to keep the device busy. Never the number of threads in use, since
  /// results must not depend on that.
  std::int64_t parallelism = 1;
  std::int64_t most_groups = std::int64_t{1} << 62;
  /// The most threads that could run at once. No result depends on it.
  int processors = 1;
  /// The simple instructions in one group on a processor: enough to hide the cost of starting it.
  /// The sizes from which work is split, jammed or taken in strips are multiples of it.
  std::int64_t grain = 32768;

  /// The memory that one group may use as scratch.
  std::int64_t scratch_bytes = 0;
  /// Kernels that touch more memory than this stream their results past the cache. 0 for never.
  std::int64_t cache_bytes = 0;
  /// How many 8-byte parameters a kernel can take, of which a buffer counts as two.
  int most_parameters = 0;

  bool float64 = true;
  /// Whether `from_half` and `to_half` are instructions. If not, they are expanded.
  bool half_conversions = false;
  /// The same for `to_bfloat`.
  bool bfloat_conversion = false;

  /// Whether it has `Code::product`. The scratch of a kernel with one is not limited.
  bool block_products = false;

  /// The target's own expansion of a float32 or float64 op, or a null value for the usual one.
  Value (*expand_math)(Op op, const Values& operands) = nullptr;
  /// What runs a procedure, in words for a plan. A product, a sort or a transform may have
  /// nothing, and is then generated.
  std::string (*library_for)(Procedure procedure) = nullptr;
  /// The same for one call, on a target where that depends on its shapes.
  std::string (*library_for_call)(const LibraryCall& call) = nullptr;
  /// Which of float16, bfloat16 and int8 the library multiplies as they are, summing in 32 bits.
  std::vector<DType> narrow_factors = {};

  [[nodiscard]] bool is_simd() const { return vector_bytes > 0; }
  [[nodiscard]] bool is_gpu() const { return group_size > 1; }
  /// Whether a group is one work-item of a processor, whose own compiler vectorises its loops.
  [[nodiscard]] bool is_lone() const { return !is_simd() && !is_gpu(); }
  /// `parallelism` for choices that change no result, which may follow the processors.
  [[nodiscard]] std::int64_t busy_groups() const {
    return std::max<std::int64_t>(parallelism, std::int64_t{2} * processors);
  }
  /// How many work-items it takes to keep a GPU busy.
  [[nodiscard]] std::int64_t busy_lanes() const { return parallelism * group_size; }
  /// `parallelism` for pieces so large that more of them cost nothing. It serves the largest
  /// machines.
  [[nodiscard]] std::int64_t ample_groups() const {
    return is_simd() ? 32 * parallelism : parallelism;
  }
  /// The elements of a block of a long reduction, scan or scatter.
  [[nodiscard]] std::int64_t block_elements() const { return grain / 2; }
  /// From this size, a value is worth keeping out of memory. See "jit/schedule/strips.h".
  [[nodiscard]] std::int64_t least_strip_bytes() const {
    return cache_bytes > 0 ? 64 * grain : INT64_MAX;
  }
};

}  // namespace ingot::jit
