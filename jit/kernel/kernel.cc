#include "jit/kernel/kernel.h"

#include <fmt/core.h>

#include "jit/support/hash.h"
#include "jit/support/types.h"

namespace ingot::jit {

bool is_library_function(Op op, DType type) {
  using enum Op;
  switch (op) {
      // clang-format off
    case exp: case exp2: case expm1: case log: case log1p: case log2: case log10:
    case sin: case cos: case tan: case asin: case acos: case atan: case atan2:
    case sinh: case cosh: case tanh: case asinh: case acosh: case atanh:
    case erf: case erfc: case lgamma: case cbrt: case hypot: case pow: case modulo:
      // clang-format on
      return is_float(type);
    default: return false;
  }
}

bool is_primitive(Op op) {
  using enum Op;
  switch (op) {
      // clang-format off
    case add: case subtract: case multiply: case divide: case fma: case negative: case abs:
    case sqrt: case minimum: case maximum: case copysign:
    case ceil: case floor: case round: case trunc:
    case equal: case not_equal: case less: case less_equal: case greater: case greater_equal:
    case bitwise_and: case bitwise_or: case bitwise_xor: case bitwise_invert:
    case select: case bitcast:
      // clang-format on
      return true;
    default: return is_kernel_op(op) || is_library_function(op, float32);
  }
}

std::vector<std::int64_t> scratch_offsets(const Kernel& kernel) {
  constexpr std::int64_t line = 64;
  std::vector<std::int64_t> offsets = {0};
  for (const BufferInfo& buffer : kernel.buffers)
    offsets.push_back(offsets.back() +
                      (buffer.scratch_size * bytes_of(buffer.type) + line - 1) / line * line);
  return offsets;
}

std::string identity(const Kernel& kernel) {
  std::string bytes;
  const auto put = [&](auto... fields) {
    (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  };
  const auto put_list = [&](const auto& list) {
    put(static_cast<std::uint32_t>(list.size()));
    for (const auto item : list) put(item);
  };
  put(kernel.lanes, kernel.prefetch.elements, kernel.prefetch.rows, kernel.index_type,
      kernel.buffers.size(), kernel.values.size());
  for (const BufferInfo& buffer : kernel.buffers) {
    put(buffer.type, buffer.access, buffer.scratch_size);
  }
  put_list(kernel.parameters);
  for (const Instruction& value : kernel.values) {
    put(value.code, value.op, value.type, value.target, value.immediate);
    put_list(value.operands);
  }
  for (const Region& region : kernel.regions) {
    put(region.whole, region.repeatable, region.regroupable, region.run, region.totals, region.rare,
        region.open_ended);
    put_list(region.arguments);
    put_list(region.body);
    put_list(region.yields);
  }
  return bytes;
}

std::string name_of(const Kernel& kernel) {
  const std::string bytes = identity(kernel);
  return fmt::format("ingot_{:08x}", hash_bytes(bytes.data(), bytes.size()) >> 32);
}

}  // namespace ingot::jit
