#include "jit/support/size.h"

#include <algorithm>

#include "jit/support/formulas.h"
#include "jit/support/shape.h"

namespace ingot::jit {

using Kind = Formulas::Kind;

Size Size::sum(Size a, Size b, std::int64_t factor_of_b) {
  return Formulas::current().sum(a, b, factor_of_b);
}

Size Size::product(Size a, Size b) {
  if (a.key() > b.key()) std::swap(a, b);
  if (a.is_constant()) return a.value_ == 1 ? b : sum(0, b, a.value_);
  return Formulas::current().apply(Kind::product, a, b);
}

Size Size::quotient(Size a, Size b) {
  if (a.is(0) || b.is(1)) return a;
  if (a.key() == b.key() && b != 0) return 1;
  if (const std::optional<Size> exact = Formulas::current().exact_quotient(a, b)) return *exact;
  return Formulas::current().apply(Kind::quotient, a, b);
}

Size Size::maximum(Size a, Size b) { return Formulas::current().apply(Kind::maximum, a, b); }

bool Size::is_zero(Size a) {
  if (a.value_ == 0) {
    Formulas::current().require(a, 0, 0);
  } else {
    Formulas::current().require_nonzero(a);
  }
  return a.value_ == 0;
}

bool Size::is_negative(Size a) {
  if (a.value_ < 0) {
    Formulas::current().require(a, std::nullopt, -1);
  } else {
    Formulas::current().require(a, 0, std::nullopt);
  }
  return a.value_ < 0;
}

std::int64_t Size::fixed() const {
  if (!is_constant()) Formulas::current().require(*this, value_, value_);
  return value_;
}

bool same(std::span<const Size> a, std::span<const Size> b) {
  return std::ranges::equal(a, b, {}, &Size::value, &Size::value) && std::ranges::equal(a, b);
}

std::int64_t power_of_two_above(Size n) {
  const std::int64_t power = power_of_two_above(n.value());
  if (!n.is_constant()) Formulas::current().require(n, power == 1 ? 0 : power / 2 + 1, power);
  return power;
}

Size element_count(std::span<const Size> shape) {
  Size count = 1;
  for (const Size extent : shape) count *= extent;
  return count;
}

std::vector<std::int64_t> values_of(std::span<const Size> sizes) {
  std::vector<std::int64_t> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Size::value);
  return values;
}

std::vector<std::int64_t> fixed(std::span<const Size> sizes) {
  std::vector<std::int64_t> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Size::fixed);
  return values;
}

void append_keys(List<std::int64_t>& key, std::span<const Size> sizes) {
  for (const Size size : sizes) key.insert(key.end(), {size.key().first, size.key().second});
}

}  // namespace ingot::jit
