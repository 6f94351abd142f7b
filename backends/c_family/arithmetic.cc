#include "backends/c_family/arithmetic.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::c_family {
namespace {

using jit::Op;
using Operands = std::vector<std::string>;

std::string_view pick(const PerFloat& texts, DType type) { return texts[type == float64 ? 1 : 0]; }

std::string call(std::string_view function, const Operands& x) {
  std::string text = fmt::format("{}({}", function, x[0]);
  for (std::size_t k = 1; k < x.size(); ++k) text += ", " + x[k];
  return text + ")";
}

std::string infix(Op op, const Operands& x) {
  return fmt::format("{} {} {}", x[0], symbol_of(op), x[1]);
}

std::string cast(Prelude& prelude, DType type, std::string_view operand) {
  return fmt::format("({}){}", prelude.type(type), operand);
}

/// In decimal only where that is short and exact.
std::string float_literal(Prelude& prelude, DType type, std::uint64_t bits) {
  prelude.type(type);
  const bool single = type == float32;
  const double value =
      single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  const int fraction_bits = single ? 23 : 52;
  const bool subnormal =
      bits << 1 << (single ? 32 : 0) != 0 && (bits >> fraction_bits & (single ? 0xff : 0x7ff)) == 0;
  if (!std::isfinite(value) || subnormal) {
    return fmt::format("{}({:#x}{})", pick(prelude.dialect().from_bits, type), bits,
                       single ? "u" : "UL");
  }
  const bool is_short = std::abs(value) < 0x1p24 && std::trunc(16 * value) == 16 * value;
  // fmt's hexadecimal form has the locale's decimal point.
  std::array<char, 32> hex = {};
  std::to_chars(hex.data(), hex.data() + hex.size(), std::abs(value), std::chars_format::hex);
  std::string digits =
      is_short ? fmt::format("{}", value) : fmt::format("{}0x{}", value < 0 ? "-" : "", hex.data());
  if (is_short && digits.find('.') == std::string::npos) digits += ".0";
  return single ? digits + "f" : digits;
}

std::string integer_literal(DType type, std::uint64_t bits) {
  const int bytes = jit::bytes_of(type);
  if (!jit::is_signed(type)) {
    const std::string_view suffix = bytes == 8 ? "UL" : bytes == 4 ? "u" : "";
    return bits < 4096 ? fmt::format("{}{}", bits, suffix) : fmt::format("{:#x}{}", bits, suffix);
  }
  const int unused = 64 - jit::bits_of(type);
  const std::int64_t value = static_cast<std::int64_t>(bits << unused) >> unused;
  const std::string_view suffix = bytes == 8 ? "L" : "";
  if (bytes >= 4 && value == jit::lowest(type)) return fmt::format("{}{} - 1", value + 1, suffix);
  return fmt::format("{}{}", value, suffix);
}

std::string bitcast(Prelude& prelude, DType from, DType to, const std::string& x) {
  const Dialect& dialect = prelude.dialect();
  if (jit::is_float(from)) return cast(prelude, to, call(pick(dialect.to_bits, from), {x}));
  if (!jit::is_float(to)) return cast(prelude, to, x);
  return call(pick(dialect.from_bits, to), {cast(prelude, from, x)});
}

std::string on_floats(const Dialect& dialect, Op op, DType type, const Operands& x) {
  const auto library = [&](std::string_view name) {
    return call(fmt::format("{}{}", name, type == float32 ? dialect.float32_suffix : ""), x);
  };
  const auto uncontracted = [&](const PerFloat& functions) {
    return functions[0].empty() ? infix(op, x) : call(pick(functions, type), x);
  };
  switch (op) {
    case Op::add: return uncontracted(dialect.add);
    case Op::subtract: return uncontracted(dialect.subtract);
    case Op::multiply: return uncontracted(dialect.multiply);
    case Op::negative: return "-" + x[0];
    case Op::abs: return library("fabs");
    case Op::round: return library("rint");
    case Op::modulo: return library("fmod");
    case Op::minimum: return fmt::format("{1} < {0} || {1} != {1} ? {1} : {0}", x[0], x[1]);
    case Op::maximum: return fmt::format("{1} > {0} || {1} != {1} ? {1} : {0}", x[0], x[1]);
    default: return symbol_of(op).empty() ? library(info(op).name) : infix(op, x);
  }
}

/// Works in an unsigned type that C does not promote to `int`, where overflow is defined.
std::string wrapping(Prelude& prelude, Op op, DType type, const Operands& x) {
  const DType wide = jit::bytes_of(type) == 8 ? uint64 : uint32;
  if (type == wide) return infix(op, x);
  const std::string result = infix(op, {cast(prelude, wide, x[0]), cast(prelude, wide, x[1])});
  return cast(prelude, type, "(" + result + ")");
}

std::string on_integers(Prelude& prelude, Op op, DType type, const Operands& x) {
  const auto negated = [&] { return wrapping(prelude, Op::subtract, type, {"0", x[0]}); };
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::shift_left: return wrapping(prelude, op, type, x);
    case Op::negative: return negated();
    case Op::abs:
      return jit::is_signed(type) ? fmt::format("{0} < 0 ? {1} : {0}", x[0], negated()) : x[0];
    case Op::minimum:
    case Op::maximum:
      // NVIDIA's compiler would keep narrow integers in half registers, and spill them.
      if (jit::bytes_of(type) < 4)
        return fmt::format("{}((int){}, (int){})", op == Op::minimum ? "min" : "max", x[0], x[1]);
      return fmt::format("{0} {2} {1} ? {0} : {1}", x[0], x[1], op == Op::minimum ? '<' : '>');
    case Op::bitwise_invert: return type == bool_ ? "!" + x[0] : cast(prelude, type, "~" + x[0]);
    default: ensure(!symbol_of(op).empty(), "an op that C has for integers"); return infix(op, x);
  }
}

}  // namespace

std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::subtract: return "-";
    case Op::multiply: return "*";
    case Op::divide:
    case Op::quotient: return "/";
    case Op::modulo: return "%";
    case Op::shift_left: return "<<";
    case Op::shift_right: return ">>";
    case Op::bitwise_and: return "&";
    case Op::bitwise_or: return "|";
    case Op::bitwise_xor: return "^";
    case Op::equal: return "==";
    case Op::not_equal: return "!=";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    case Op::greater: return ">";
    case Op::greater_equal: return ">=";
    default: return "";
  }
}

std::string literal(Prelude& prelude, DType type, std::uint64_t bits) {
  if (type == bool_) return bits != 0 ? "true" : "false";
  const std::string text =
      jit::is_float(type) ? float_literal(prelude, type, bits) : integer_literal(type, bits);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string expression(Prelude& prelude, Op op, DType from, DType to, const Operands& x) {
  switch (op) {
    case Op::select: return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
    case Op::convert: return cast(prelude, to, x[0]);
    case Op::bitcast: return bitcast(prelude, from, to, x[0]);
    case Op::from_half:
    case Op::to_half:
      prelude.define(prelude.dialect().half_conversions);
      return call(info(op).name, x);
    case Op::to_bfloat:
      prelude.define(prelude.dialect().bfloat_conversion);
      return call(info(op).name, x);
    default:
      return jit::is_float(from) ? on_floats(prelude.dialect(), op, from, x)
                                 : on_integers(prelude, op, from, x);
  }
}

}  // namespace ingot::c_family
