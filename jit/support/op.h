// The op table. An elementwise operation is a row here, never a class.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// ROW(name, arity, accepted kinds, type rule, cost in simple instructions, help).
// The kinds are bool, integer, floating and complex, by their first letters.
// clang-format off

/// Each of these is a function in C++, C, the text language and Python.
#define INGOT_PUBLIC_OPS(ROW) \
  ROW(add,                 2, "bifc", same,       1, "`x1 + x2`. Integers wrap.") \
  ROW(subtract,            2, "ifc",  same,       1, "`x1 - x2`. Integers wrap.") \
  ROW(multiply,            2, "bifc", same,       1, "`x1 * x2`. Integers wrap.") \
  ROW(divide,              2, "fc",   fraction,   6, "`x1 / x2`. Integers give float64.") \
  ROW(floor_divide,        2, "if",   numeric,   40, "Python's `x1 // x2`. An integer divided by 0 gives 0.") \
  ROW(remainder,           2, "if",   numeric,   40, "Python's `x1 % x2`, with the sign of `x2`. An integer modulo 0 gives 0.") \
  ROW(pow,                 2, "ifc",  numeric,   80, "`x1 ** x2`. It is exact for integers, and for a host exponent of 2, 1, 0, -1 or 0.5.") \
  ROW(fma,                 3, "f",    floating,   1, "`x1 * x2 + x3`, rounded once.") \
  ROW(negative,            1, "ifc",  same,       1, "`-x`.") \
  ROW(positive,            1, "ifc",  same,       0, "`+x`.") \
  ROW(abs,                 1, "bifc", same,       1, "The magnitude.") \
  ROW(sign,                1, "ifc",  same,       4, "-1, 0 or 1. For a complex number it is `x / abs(x)`.") \
  ROW(square,              1, "ifc",  numeric,    1, "`x * x`.") \
  ROW(reciprocal,          1, "fc",   fraction,   6, "`1 / x`.") \
  ROW(sqrt,                1, "fc",   floating,   8, "The square root.") \
  ROW(rsqrt,               1, "fc",   floating,  14, "`1 / sqrt(x)`.") \
  ROW(cbrt,                1, "f",    floating,  50, "The cube root.") \
  ROW(hypot,               2, "f",    floating,  30, "`sqrt(x1**2 + x2**2)`, without overflow.") \
  ROW(minimum,             2, "bif",  same,       2, "The smaller of the two. NaN wins.") \
  ROW(maximum,             2, "bif",  same,       2, "The larger of the two. NaN wins.") \
  ROW(ceil,                1, "bif",  same,       1, "Rounds up, in the same type.") \
  ROW(floor,               1, "bif",  same,       1, "Rounds down, in the same type.") \
  ROW(round,               1, "bifc", same,       1, "Rounds to the nearest whole number, with ties to even.") \
  ROW(trunc,               1, "bif",  same,       1, "Rounds toward 0, in the same type.") \
  ROW(exp,                 1, "fc",   floating,  20, "`e ** x`.") \
  ROW(exp2,                1, "fc",   floating,  20, "`2 ** x`.") \
  ROW(expm1,               1, "fc",   floating,  30, "`exp(x) - 1`, accurate near 0.") \
  ROW(log,                 1, "fc",   floating,  25, "The natural logarithm.") \
  ROW(log1p,               1, "fc",   floating,  35, "`log(1 + x)`, accurate near 0.") \
  ROW(log2,                1, "fc",   floating,  30, "The logarithm to base 2.") \
  ROW(log10,               1, "fc",   floating,  30, "The logarithm to base 10.") \
  ROW(logaddexp,           2, "f",    floating,  60, "`log(exp(x1) + exp(x2))`, without overflow.") \
  ROW(sigmoid,             1, "f",    floating,  30, "`1 / (1 + exp(-x))`.") \
  ROW(sin,                 1, "fc",   floating,  30, "The sine of an angle in radians.") \
  ROW(cos,                 1, "fc",   floating,  30, "The cosine of an angle in radians.") \
  ROW(tan,                 1, "fc",   floating,  50, "The tangent of an angle in radians.") \
  ROW(asin,                1, "fc",   floating,  50, "The inverse of `sin`.") \
  ROW(acos,                1, "fc",   floating,  50, "The inverse of `cos`.") \
  ROW(atan,                1, "fc",   floating,  40, "The inverse of `tan`.") \
  ROW(atan2,               2, "f",    floating,  50, "The angle of the point with y = `x1` and x = `x2`.") \
  ROW(sinh,                1, "fc",   floating,  60, "The hyperbolic sine.") \
  ROW(cosh,                1, "fc",   floating,  60, "The hyperbolic cosine.") \
  ROW(tanh,                1, "fc",   floating,  30, "The hyperbolic tangent.") \
  ROW(asinh,               1, "fc",   floating,  80, "The inverse of `sinh`.") \
  ROW(acosh,               1, "fc",   floating,  80, "The inverse of `cosh`.") \
  ROW(atanh,               1, "fc",   floating,  80, "The inverse of `tanh`.") \
  ROW(erf,                 1, "f",    floating,  35, "The error function.") \
  ROW(erfc,                1, "f",    floating,  80, "`1 - erf(x)`, accurate for large `x`.") \
  ROW(lgamma,              1, "f",    floating, 200, "The logarithm of the gamma function's magnitude.") \
  ROW(isfinite,            1, "bifc", predicate,  2, "Whether it is neither infinite nor NaN.") \
  ROW(isinf,               1, "bifc", predicate,  2, "Whether it is infinite.") \
  ROW(isnan,               1, "bifc", predicate,  1, "Whether it is NaN.") \
  ROW(signbit,             1, "bif",  predicate,  1, "Whether its sign is negative, as that of -0 is.") \
  ROW(copysign,            2, "f",    floating,   2, "`x1` with the sign of `x2`.") \
  ROW(nextafter,           2, "f",    floating,  10, "The next float from `x1` toward `x2`.") \
  ROW(real,                1, "bifc", same,       0, "The real part.") \
  ROW(imag,                1, "bifc", same,       0, "The imaginary part.") \
  ROW(conj,                1, "bifc", same,       0, "The complex conjugate.") \
  ROW(equal,               2, "bifc", predicate,  1, "`x1 == x2`.") \
  ROW(not_equal,           2, "bifc", predicate,  1, "`x1 != x2`.") \
  ROW(less,                2, "bif",  predicate,  1, "`x1 < x2`.") \
  ROW(less_equal,          2, "bif",  predicate,  1, "`x1 <= x2`.") \
  ROW(greater,             2, "bif",  predicate,  1, "`x1 > x2`.") \
  ROW(greater_equal,       2, "bif",  predicate,  1, "`x1 >= x2`.") \
  ROW(logical_and,         2, "b",    logical,    1, "Whether neither is 0.") \
  ROW(logical_or,          2, "b",    logical,    1, "Whether either is not 0.") \
  ROW(logical_xor,         2, "b",    logical,    1, "Whether just one is 0.") \
  ROW(logical_not,         1, "b",    logical,    1, "Whether it is 0.") \
  ROW(bitwise_and,         2, "bi",   same,       1, "`x1 & x2`.") \
  ROW(bitwise_or,          2, "bi",   same,       1, "`x1 | x2`.") \
  ROW(bitwise_xor,         2, "bi",   same,       1, "`x1 ^ x2`.") \
  ROW(bitwise_left_shift,  2, "i",    numeric,    2, "`x1 << x2`. A shift by the width or more gives 0.") \
  ROW(bitwise_right_shift, 2, "i",    numeric,    2, "`x1 >> x2`. A shift by the width or more gives 0, or -1 if `x1` is negative.") \
  ROW(bitwise_invert,      1, "bi",   same,       1, "`~x`.")

/// Graph ops whose types their callers work out.
#define INGOT_GRAPH_OPS(ROW) \
  ROW(select,              3, "bifc", given,      1, "`x2` where `x1` holds, else `x3`.") \
  ROW(astype,              1, "bif",  given,      2, "A conversion with Ingot's rounding and saturation.") \
  ROW(bitcast,             1, "if",   given,      0, "The same bits as another type.") \
  ROW(make_complex,        2, "f",    given,      0, "A complex number from its parts.") \
  ROW(philox_low,          3, "i",    given,     80, "See jit/scalar/philox.h.") \
  ROW(philox_high,         3, "i",    given,     80, "The other half of the same block.") \
  ROW(argmin,              1, "bif",  given,      4, "Only a reduction has it.") \
  ROW(argmax,              1, "bif",  given,      4, "Only a reduction has it.")

/// Machine operations that only kernels hold. They are undefined where C leaves them so.
#define INGOT_KERNEL_OPS(ROW) \
  ROW(convert,             1, "bif",  given,      1, "C's conversion, of a value in range.") \
  ROW(quotient,            2, "i",    same,      30, "C's `/`.") \
  ROW(modulo,              2, "if",   same,      30, "C's `%` and `fmod`.") \
  ROW(shift_left,          2, "i",    same,       1, "By less than the width.") \
  ROW(shift_right,         2, "i",    same,       1, "Arithmetic for signed types.") \
  ROW(from_half,           1, "i",    given,      1, "Float16 bits in a uint16 to float32.") \
  ROW(to_half,             1, "f",    given,      1, "And back, to nearest even.") \
  ROW(to_bfloat,           1, "f",    given,      1, "The same to the bits of a bfloat16.")
// clang-format on

#define INGOT_ALL_OPS(ROW) INGOT_PUBLIC_OPS(ROW) INGOT_GRAPH_OPS(ROW) INGOT_KERNEL_OPS(ROW)

namespace ingot::jit {

enum class Op : std::uint8_t {
#define INGOT_ENUMERATOR(name, ...) name,
  INGOT_ALL_OPS(INGOT_ENUMERATOR)
#undef INGOT_ENUMERATOR
};

/// How an op gets its type from the promoted type of its operands.
enum class TypeRule : std::uint8_t {
  same,       ///< That type.
  numeric,    ///< That type, but bool becomes int8.
  floating,   ///< An integer becomes the smallest float that holds it.
  fraction,   ///< An integer becomes float64.
  predicate,  ///< Works in that type and gives bool.
  logical,    ///< Works in bool.
  given,      ///< The caller says.
};

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  std::string_view kinds;
  TypeRule rule;
  int cost;
  std::string_view help;
};

inline constexpr OpInfo op_table[] = {
#define INGOT_ROW(name, arity, kinds, rule, cost, help) \
  {Op::name, #name, arity, kinds, TypeRule::rule, cost, help},
    INGOT_ALL_OPS(INGOT_ROW)
#undef INGOT_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }

// The order of the rows within each of the three lists means nothing.
#define INGOT_ONE(...) +1  // NOLINT(bugprone-macro-parentheses)
inline constexpr int public_op_count = 0 INGOT_PUBLIC_OPS(INGOT_ONE);
inline constexpr int graph_op_count = 0 INGOT_GRAPH_OPS(INGOT_ONE);
#undef INGOT_ONE

constexpr std::span<const OpInfo> public_ops() { return {op_table, public_op_count}; }
constexpr bool is_public(Op op) { return static_cast<int>(op) < public_op_count; }
constexpr bool is_kernel_op(Op op) {
  return static_cast<int>(op) >= public_op_count + graph_op_count;
}

/// What addresses are made of.
constexpr bool is_ring_op(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply;
}

}  // namespace ingot::jit
