// Facts about element types.
#pragma once

#include <ingot/dtype.h>

#include <array>
#include <cstdint>

namespace ingot::jit {

inline constexpr std::array all_types = {bool_,    int8,    int16,   int32,     int64,
                                         uint8,    uint16,  uint32,  uint64,    float16,
                                         bfloat16, float32, float64, complex64, complex128};

/// In the order of promotion: a host number adopts the type of an array of its kind or above.
enum class Kind : std::uint8_t { boolean, integer, floating, complex };

constexpr Kind kind_of(DType type) {
  if (type == bool_) return Kind::boolean;
  if (type <= uint64) return Kind::integer;
  return type <= float64 ? Kind::floating : Kind::complex;
}

constexpr bool is_signed(DType type) { return type >= int8 && type <= int64; }
constexpr bool is_unsigned(DType type) { return type >= uint8 && type <= uint64; }
constexpr bool is_integer(DType type) { return kind_of(type) == Kind::integer; }
constexpr bool is_float(DType type) { return kind_of(type) == Kind::floating; }
constexpr bool is_complex(DType type) { return kind_of(type) == Kind::complex; }
constexpr bool is_half(DType type) { return type == float16 || type == bfloat16; }

constexpr int bytes_of(DType type) { return static_cast<int>(itemsize(type)); }
constexpr int bits_of(DType type) { return 8 * bytes_of(type); }

constexpr DType integer_type(int bytes, bool is_signed) {
  const int first = static_cast<int>(is_signed ? int8 : uint8);
  return static_cast<DType>(first + (bytes > 1) + (bytes > 2) + (bytes > 4));
}

/// The type of a complex number's parts. A real type is its own.
constexpr DType part_type(DType type) {
  if (!is_complex(type)) return type;
  return type == complex64 ? float32 : float64;
}

/// The type in which kernels hold one part of an element: 16-bit floats travel as their bits.
constexpr DType machine_type(DType type) { return is_half(type) ? uint16 : part_type(type); }

constexpr int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

/// The low bits that a type holds, read as a signed number.
constexpr std::int64_t sign_extended(std::uint64_t bits, DType type) {
  const int unused = 64 - bits_of(type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

constexpr std::uint64_t highest(DType integer) {
  return ~std::uint64_t{0} >> (64 - bits_of(integer) + is_signed(integer));
}
constexpr std::int64_t lowest(DType integer) {
  return is_signed(integer) ? -static_cast<std::int64_t>(highest(integer)) - 1 : 0;
}

/// The smallest floating or complex type that holds every value of `type`, or float64.
DType floating_type(DType type);

/// Calls `visitor(T{})` with the C++ type of `type`.
template <class Visitor>
decltype(auto) visit_type(DType type, Visitor&& visitor) {
  switch (type) {
    case bool_: return visitor(bool{});
    case int8: return visitor(std::int8_t{});
    case int16: return visitor(std::int16_t{});
    case int32: return visitor(std::int32_t{});
    case int64: return visitor(std::int64_t{});
    case uint8: return visitor(std::uint8_t{});
    case uint16: return visitor(std::uint16_t{});
    case uint32: return visitor(std::uint32_t{});
    case uint64: return visitor(std::uint64_t{});
    case float16: return visitor(Float16{});
    case bfloat16: return visitor(BFloat16{});
    case float32: return visitor(float{});
    case float64: return visitor(double{});
    case complex64: return visitor(std::complex<float>{});
    case complex128: break;
  }
  return visitor(std::complex<double>{});
}

struct FloatFormat {
  /// The bits of the significand, with the implicit one.
  int precision;
  double largest;
};

/// Of a real floating type.
constexpr FloatFormat float_format(DType type) {
  switch (type) {
    case float16: return {11, 0x1.ffcp15};
    case bfloat16: return {8, 0x1.fep127};
    case float32: return {24, 0x1.fffffep127};
    default: return {53, 0x1.fffffffffffffp1023};
  }
}

}  // namespace ingot::jit
