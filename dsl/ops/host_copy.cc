#include "dsl/ops/host_copy.h"

#include <cstring>

namespace ingot::dsl {
namespace {

/// `run_bytes` are contiguous on both sides. With a constant for that, a run is one instruction.
void copy_runs(jit::Extents shape, std::int64_t element_bytes, auto run_bytes, std::byte* to,
               const std::int64_t* to_strides, const std::byte* from,
               const std::int64_t* from_strides) {
  const std::int64_t to_step = *to_strides * element_bytes;
  const std::int64_t from_step = *from_strides * element_bytes;
  for (std::int64_t k = 0, extent = shape[0]; k < extent; ++k) {
    if (shape.size() == 1) {
      std::memcpy(to + k * to_step, from + k * from_step, run_bytes);
    } else {
      copy_runs(shape.subspan(1), element_bytes, run_bytes, to + k * to_step, to_strides + 1,
                from + k * from_step, from_strides + 1);
    }
  }
}

}  // namespace

void copy_on_host(jit::Extents shape, std::int64_t element_bytes, std::byte* to,
                  jit::Extents to_strides, const std::byte* from, jit::Extents from_strides) {
  std::size_t outer = shape.size();
  std::int64_t run = 1;
  const auto continues_run = [&](std::size_t axis) {
    return shape[axis] == 1 || (from_strides[axis] == run && to_strides[axis] == run);
  };
  while (outer > 0 && continues_run(outer - 1)) run *= shape[--outer];
  const std::size_t bytes = run * element_bytes;
  if (outer == 0) return void(std::memcpy(to, from, bytes));
  const auto in_runs_of = [&](auto run_bytes) {
    copy_runs(shape.first(outer), element_bytes, run_bytes, to, to_strides.data(), from,
              from_strides.data());
  };
  if (bytes == sizeof(float))
    return in_runs_of(std::integral_constant<std::size_t, sizeof(float)>());
  if (bytes == sizeof(double))
    return in_runs_of(std::integral_constant<std::size_t, sizeof(double)>());
  in_runs_of(bytes);
}

}  // namespace ingot::dsl
