#include "jit/sort/keys.h"

#include <utility>

#include "jit/kernel/value.h"

namespace ingot::jit {

std::uint64_t SortKeys::nans() const {
  const int fraction_bits = element_ == bfloat16  ? 7
                            : element_ == float16 ? 10
                            : element_ == float32 ? 23
                                                  : 52;
  return (std::uint64_t{1} << fraction_bits) - 1;
}

// Flipping bits puts floats in the order -NaN, -inf, -0, 0, inf, NaN. The subtraction then wraps
// the negative NaNs round to the top.
Value SortKeys::key_of(Value bits) const {
  if (!is_float(element_)) return is_signed(element_) ? bits ^ sign() : bits;
  const Value key = select(bits >= sign(), ~bits, bits ^ sign()) - nans();
  return reversible_ ? key : least_equal(key);
}

Value SortKeys::bits_from(Value key) const {
  if (!is_float(element_)) return key_of(key);
  const Value flipped = key + nans();
  return select(flipped >= sign(), flipped ^ sign(), ~flipped);
}

Value SortKeys::least_equal(Value key) const {
  const std::uint64_t zero = sign() - nans();
  const std::uint64_t first_nan = highest(type()) - 2 * nans() + 1;
  return select(key == zero, zero - 1, apply(Op::minimum, key, first_nan));
}

Value SortKeys::precedes(Value a, Value b) const {
  if (descending_) std::swap(a, b);
  return a < (is_float(element_) && reversible_ ? least_equal(b) : b);
}

}  // namespace ingot::jit
