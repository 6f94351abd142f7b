// The compiler's number for an extent, a stride or an offset. It has the value that the graph at
// hand has, and it also remembers how that follows from the sizes that may vary. Each comparison
// leaves a guard with "jit/support/formulas.h". So a pass is written for one shape, and the plan
// that comes out is right for every shape that would have taken the same branches.
//
//   n = 1000, which may vary          the plan holds          and its guards are
//   ceil_divide(n - 2, 64)            (n + 61) / 64
//   if (n > 8) ...                                            n > 8
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "jit/support/recycling.h"

namespace ingot::jit {

class Size {
 public:
  constexpr Size(std::int64_t value = 0) : value_(value) {}

  /// Its value in the graph at hand, with no guard. So a pass may use it only to choose among ways
  /// that give the same results.
  [[nodiscard]] constexpr std::int64_t value() const { return value_; }
  [[nodiscard]] constexpr double estimate() const { return static_cast<double>(value_); }
  /// Its value, which the plan from here on requires.
  [[nodiscard]] std::int64_t fixed() const;
  /// Whether it is the same for all the shapes that the plan serves.
  [[nodiscard]] constexpr bool is_constant() const { return formula_ == 0; }
  [[nodiscard]] constexpr bool is(std::int64_t constant) const {
    return is_constant() && value_ == constant;
  }
  /// A key for tables. If two keys are equal then so are the sizes, for every shape.
  using Key = std::pair<std::int64_t, std::int64_t>;
  [[nodiscard]] constexpr Key key() const { return {formula_, value_}; }
  /// Its value for another shape, from what `Formulas::solve` gave for that.
  [[nodiscard]] std::int64_t at(std::span<const std::int64_t> changes) const {
    return value_ + changes[formula_];
  }

  friend Size operator+(Size a, Size b) {
    if (!a.is_constant() && !b.is_constant()) return sum(a, b, 1);
    return {a.value_ + b.value_, a.formula_ | b.formula_};
  }
  friend Size operator-(Size a, Size b) {
    return b.is_constant() ? Size(a.value_ - b.value_, a.formula_) : sum(a, b, -1);
  }
  friend Size operator-(Size a) { return 0 - a; }
  friend Size operator*(Size a, Size b) {
    return a.is_constant() && b.is_constant() ? Size(a.value_ * b.value_) : product(a, b);
  }
  friend Size operator/(Size a, Size b) {
    return a.is_constant() && b.is_constant() ? Size(a.value_ / b.value_) : quotient(a, b);
  }
  friend Size operator%(Size a, Size b) { return a - a / b * b; }
  Size& operator+=(Size other) { return *this = *this + other; }
  Size& operator-=(Size other) { return *this = *this - other; }
  Size& operator*=(Size other) { return *this = *this * other; }
  Size& operator/=(Size other) { return *this = *this / other; }

  // There is no <=>, whose guard would be stricter than the question.
  friend bool operator==(Size a, Size b) {
    return a.formula_ == b.formula_ ? a.value_ == b.value_ : is_zero(a - b);
  }
  friend bool operator<(Size a, Size b) {
    return a.formula_ == b.formula_ ? a.value_ < b.value_ : is_negative(a - b);
  }
  friend bool operator>(Size a, Size b) { return b < a; }
  friend bool operator<=(Size a, Size b) { return !(b < a); }
  friend bool operator>=(Size a, Size b) { return !(a < b); }

  /// Unlike `std::max`, it leaves no guard.
  friend Size larger(Size a, Size b) {
    return a.formula_ == b.formula_ ? (a.value_ < b.value_ ? b : a) : maximum(a, b);
  }

 private:
  friend class Formulas;

  constexpr Size(std::int64_t value, std::int32_t formula) : value_(value), formula_(formula) {}

  static Size sum(Size a, Size b, std::int64_t factor_of_b);
  static Size product(Size a, Size b);
  static Size quotient(Size a, Size b);
  static Size maximum(Size a, Size b);
  static bool is_zero(Size a);
  static bool is_negative(Size a);

  std::int64_t value_;
  /// It is this formula's value plus a constant. Formula 0 is always 0.
  std::int32_t formula_ = 0;
};

using Sizes = List<Size>;

// For simplifications that may be left out. These leave a guard only if the answer is yes.
inline bool same(Size a, Size b) { return a.value() == b.value() && a == b; }
inline bool divides(Size divisor, Size n) {
  return n.value() % divisor.value() == 0 && n % divisor == 0;
}
bool same(std::span<const Size> a, std::span<const Size> b);

/// For a simplification that would be a coincidence if the size varied.
constexpr bool is_multiple(Size n, std::int64_t of) {
  return n.is_constant() && n.value() % of == 0;
}

inline Size ceil_divide(Size a, Size b) { return (a + b - 1) / b; }
std::int64_t power_of_two_above(Size n);
Size element_count(std::span<const Size> shape);

std::vector<std::int64_t> values_of(std::span<const Size> sizes);
std::vector<std::int64_t> fixed(std::span<const Size> sizes);
/// Adds the keys of the sizes to a longer key.
void append_keys(List<std::int64_t>& key, std::span<const Size> sizes);

}  // namespace ingot::jit

template <>
struct fmt::formatter<ingot::jit::Size> : fmt::formatter<std::int64_t> {
  auto format(ingot::jit::Size size, fmt::format_context& context) const {
    return fmt::formatter<std::int64_t>::format(size.value(), context);
  }
};
