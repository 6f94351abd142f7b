// Measuring results against long double, on every instruction set that the processor has.
#pragma once

#include <ingot/ingot.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ingot::accuracy {

using Exact = long double;

inline constexpr double wrong = std::numeric_limits<double>::infinity();

inline std::vector<Device> cpu_devices() {
  std::vector<Device> found = {Device("cpu:sse4.2")};
  try {
    found.emplace_back("cpu:avx2");
    found.emplace_back("cpu:avx512");
  } catch (const DeviceError&) {
    return found;
  }
  return found;
}

struct Format {
  int digits;
  int highest_exponent;
};

constexpr Format format_of(DType type) {
  if (type == float16) return {11, 15};
  if (type == bfloat16) return {8, 127};
  return type == float32 ? Format{24, 127} : Format{53, 1023};
}

/// The distance from `exact`, in units of the last place of `scale`. Infinities, NaN and the sign
/// of a zero must match, and a result that overflows counts as the next power of two.
inline double ulp_error(Exact result, Exact exact, Exact scale, Format format) {
  if (std::isnan(result) || std::isnan(exact)) {
    return std::isnan(result) && std::isnan(exact) ? 0 : wrong;
  }
  if (std::isinf(exact)) return result == exact ? 0 : wrong;
  if (scale == 0) return result == 0 && std::signbit(result) == std::signbit(exact) ? 0 : wrong;
  const Exact overflow = std::ldexp(Exact{2}, format.highest_exponent);
  const Exact distance =
      std::clamp(result, -overflow, overflow) - std::clamp(exact, -overflow, overflow);
  const int exponent =
      std::clamp(std::ilogb(scale), 1 - format.highest_exponent, format.highest_exponent);
  return static_cast<double>(std::ldexp(std::abs(distance), format.digits - 1 - exponent));
}

/// The largest error seen, and where.
struct Worst {
  double error = 0;
  std::size_t index = 0;

  void note(double new_error, std::size_t new_index) {
    if (new_error > error) *this = {new_error, new_index};
  }
};

}  // namespace ingot::accuracy
