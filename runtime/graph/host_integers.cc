#include "runtime/graph/host_integers.h"

#include <algorithm>

#include "jit/support/fail.h"

namespace ingot::runtime {
namespace {

using jit::Op;
using Wide = HostIntegers::Wide;

/// Stands for any value that no type holds.
constexpr Wide huge = Wide{1} << 100;

Wide product(Wide a, Wide b) {
  const long double size = static_cast<long double>(a) * static_cast<long double>(b);
  return size > 0x1p70L || size < -0x1p70L ? huge : a * b;
}

Wide power(Wide base, Wide exponent) {
  // Past 64, only the parity of the exponent can matter.
  Wide result = 1;
  for (Wide k = std::min(exponent, 66 + (exponent & 1)); k > 0; --k) result = product(result, base);
  return result;
}

Wide floor_quotient(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

Wide compute(Op op, DType type, Wide a, Wide b) {
  const bool divides = op == Op::floor_divide || op == Op::remainder;
  const bool shifts = op == Op::bitwise_left_shift || op == Op::bitwise_right_shift;
  if ((divides && b == 0) || (shifts && b < 0))
    fail<ArgumentError>("a prepared function's {} of {} by {} has no value", info(op).name, a, b);
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return product(a, b);
    case Op::floor_divide: return floor_quotient(a, b);
    case Op::remainder: return a - b * floor_quotient(a, b);
    case Op::pow: return power(a, b);
    case Op::negative: return -a;
    case Op::abs: return a < 0 ? -a : a;
    case Op::bitwise_invert: return type == bool_ ? 1 - a : ~a;
    case Op::bitwise_left_shift: return product(a, power(2, b));
    case Op::bitwise_right_shift: return a >> std::min<Wide>(b, 64);
    case Op::bitwise_and: return a & b;
    case Op::bitwise_or: return a | b;
    case Op::bitwise_xor: return a ^ b;
    case Op::logical_and: return a != 0 && b != 0;
    case Op::logical_or: return a != 0 || b != 0;
    case Op::logical_not: return a == 0;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    default: return a;
  }
}

}  // namespace

int HostIntegers::add(const Term& term) {
  terms_.push_back(term);
  return static_cast<int>(terms_.size()) - 1;
}

int HostIntegers::given(int position, DType type) {
  return add({.type = type, .position = position});
}

int HostIntegers::constant(Wide value) { return add({.value = value}); }

int HostIntegers::unknown() { return add({.value = 1, .is_exact = false}); }

int HostIntegers::apply(Op op, DType type, int left, int right) {
  return add({op, type, left, right, -1, 0, is_exact(left) && is_exact(right)});
}

void HostIntegers::describe(std::vector<std::int64_t>& words) const {
  for (const Term& term : terms_) {
    words.insert(words.end(), {static_cast<int>(term.op), static_cast<int>(term.type), term.left,
                               term.right, term.position, static_cast<std::int64_t>(term.value)});
  }
}

void HostIntegers::check(std::span<const std::uint64_t> numbers, std::span<Wide> values) const {
  for (std::size_t k = 0; const Term& term : terms_) {
    Wide& value = values[k++] = term.value;
    if (term.position >= 0) {
      const std::uint64_t bits = numbers[term.position];
      value = term.type == int64 ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits};
    }
    if (term.left < 0) continue;
    value = compute(term.op, term.type, values[term.left], values[term.right]);
    if (term.type == bool_ || (value >= jit::lowest(term.type) && value <= jit::highest(term.type)))
      continue;
    if (term.op == Op::positive) {
      fail<OverflowError>(
          "a prepared function's argument: {} does not fit {}; convert the array with astype",
          value, to_string(term.type));
    }
    fail<OverflowError>("a prepared function's {} of {} and {} does not fit {}; make one a float",
                        info(term.op).name, values[term.left], values[term.right],
                        to_string(term.type));
  }
}

}  // namespace ingot::runtime
