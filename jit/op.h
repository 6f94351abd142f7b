// The op table. An elementwise operation is a row here, never a class.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// ROW(name, arity, accepted kinds, type rule, cost in simple instructions).
// The kinds are bool, integer, floating and complex, by their first letters.
// clang-format off

/// Each of these is a public function, and a name in the text language.
#define INGOT_PUBLIC_OPS(ROW)                         \
  ROW(add,                 2, "bifc", same,       1)  \
  ROW(subtract,            2, "ifc",  same,       1)  \
  ROW(multiply,            2, "bifc", same,       1)  \
  ROW(divide,              2, "fc",   fraction,   6)  \
  ROW(floor_divide,        2, "if",   numeric,   40)  \
  ROW(remainder,           2, "if",   numeric,   40)  \
  ROW(pow,                 2, "ifc",  numeric,   80)  \
  ROW(fma,                 3, "f",    floating,   1)  \
  ROW(negative,            1, "ifc",  same,       1)  \
  ROW(positive,            1, "ifc",  same,       0)  \
  ROW(abs,                 1, "bifc", same,       1)  \
  ROW(sign,                1, "ifc",  same,       4)  \
  ROW(square,              1, "ifc",  numeric,    1)  \
  ROW(reciprocal,          1, "fc",   fraction,   6)  \
  ROW(sqrt,                1, "fc",   floating,   8)  \
  ROW(rsqrt,               1, "fc",   floating,  14)  \
  ROW(cbrt,                1, "f",    floating,  50)  \
  ROW(hypot,               2, "f",    floating,  30)  \
  ROW(minimum,             2, "bif",  same,       2)  \
  ROW(maximum,             2, "bif",  same,       2)  \
  ROW(ceil,                1, "bif",  same,       1)  \
  ROW(floor,               1, "bif",  same,       1)  \
  ROW(round,               1, "bifc", same,       1)  \
  ROW(trunc,               1, "bif",  same,       1)  \
  ROW(exp,                 1, "fc",   floating,  20)  \
  ROW(exp2,                1, "fc",   floating,  20)  \
  ROW(expm1,               1, "fc",   floating,  30)  \
  ROW(log,                 1, "fc",   floating,  25)  \
  ROW(log1p,               1, "fc",   floating,  35)  \
  ROW(log2,                1, "fc",   floating,  30)  \
  ROW(log10,               1, "fc",   floating,  30)  \
  ROW(logaddexp,           2, "f",    floating,  60)  \
  ROW(sigmoid,             1, "f",    floating,  30)  \
  ROW(sin,                 1, "fc",   floating,  30)  \
  ROW(cos,                 1, "fc",   floating,  30)  \
  ROW(tan,                 1, "fc",   floating,  50)  \
  ROW(asin,                1, "fc",   floating,  50)  \
  ROW(acos,                1, "fc",   floating,  50)  \
  ROW(atan,                1, "fc",   floating,  40)  \
  ROW(atan2,               2, "f",    floating,  50)  \
  ROW(sinh,                1, "fc",   floating,  60)  \
  ROW(cosh,                1, "fc",   floating,  60)  \
  ROW(tanh,                1, "fc",   floating,  30)  \
  ROW(asinh,               1, "fc",   floating,  80)  \
  ROW(acosh,               1, "fc",   floating,  80)  \
  ROW(atanh,               1, "fc",   floating,  80)  \
  ROW(erf,                 1, "f",    floating,  35)  \
  ROW(erfc,                1, "f",    floating,  80)  \
  ROW(lgamma,              1, "f",    floating, 200)  \
  ROW(isfinite,            1, "bifc", predicate,  2)  \
  ROW(isinf,               1, "bifc", predicate,  2)  \
  ROW(isnan,               1, "bifc", predicate,  1)  \
  ROW(signbit,             1, "bif",  predicate,  1)  \
  ROW(copysign,            2, "f",    floating,   2)  \
  ROW(nextafter,           2, "f",    floating,  10)  \
  ROW(real,                1, "bifc", same,       0)  \
  ROW(imag,                1, "bifc", same,       0)  \
  ROW(conj,                1, "bifc", same,       0)  \
  ROW(equal,               2, "bifc", predicate,  1)  \
  ROW(not_equal,           2, "bifc", predicate,  1)  \
  ROW(less,                2, "bif",  predicate,  1)  \
  ROW(less_equal,          2, "bif",  predicate,  1)  \
  ROW(greater,             2, "bif",  predicate,  1)  \
  ROW(greater_equal,       2, "bif",  predicate,  1)  \
  ROW(logical_and,         2, "b",    logical,    1)  \
  ROW(logical_or,          2, "b",    logical,    1)  \
  ROW(logical_xor,         2, "b",    logical,    1)  \
  ROW(logical_not,         1, "b",    logical,    1)  \
  ROW(bitwise_and,         2, "bi",   same,       1)  \
  ROW(bitwise_or,          2, "bi",   same,       1)  \
  ROW(bitwise_xor,         2, "bi",   same,       1)  \
  ROW(bitwise_left_shift,  2, "i",    numeric,    2)  \
  ROW(bitwise_right_shift, 2, "i",    numeric,    2)  \
  ROW(bitwise_invert,      1, "bi",   same,       1)

/// Graph ops whose types their callers work out.
#define INGOT_GRAPH_OPS(ROW)                          \
  ROW(select,              3, "bifc", given,      1)  \
  ROW(astype,              1, "bif",  given,      2)  \
  ROW(bitcast,             1, "if",   given,      0)  \
  ROW(make_complex,        2, "f",    given,      0)  \
  ROW(philox_low,          3, "i",    given,     80)  /* see "jit/philox.h" */ \
  ROW(philox_high,         3, "i",    given,     80)  \
  ROW(argmin,              1, "bif",  given,      4)  \
  ROW(argmax,              1, "bif",  given,      4)

/// Machine operations that only kernels hold. They are undefined where C leaves them so.
#define INGOT_KERNEL_OPS(ROW)                         \
  ROW(convert,             1, "bif",  given,      1)  /* C's conversion, of a value in range */ \
  ROW(quotient,            2, "i",    same,      30)  /* C's `/` */                             \
  ROW(modulo,              2, "if",   same,      30)  /* C's `%` and `fmod` */                  \
  ROW(shift_left,          2, "i",    same,       1)  /* by less than the width */              \
  ROW(shift_right,         2, "i",    same,       1)  /* arithmetic for signed types */         \
  ROW(from_half,           1, "i",    given,      1)  /* float16 bits in a uint16 to float32 */ \
  ROW(to_half,             1, "f",    given,      1)  /* and back, to nearest even */           \
  ROW(to_bfloat,           1, "f",    given,      1)  /* the same to the bits of a bfloat16 */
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
};

inline constexpr OpInfo op_table[] = {
#define INGOT_ROW(name, arity, kinds, rule, cost) \
  {Op::name, #name, arity, kinds, TypeRule::rule, cost},
    INGOT_ALL_OPS(INGOT_ROW)
#undef INGOT_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }

constexpr std::span<const OpInfo> public_ops() { return {op_table, &info(Op::select)}; }

}  // namespace ingot::jit
