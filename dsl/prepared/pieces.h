// A function is traced at fixed sizes, but one that is exported or warmed takes a range of them. So
// that is divided into pieces, in each of which it is one expression whose numbers are polynomials
// in the sizes:
//
//   x[::2] * len(x)    n = 1        n = 2        n = 3, 5, 7, ...           n = 4, 6, 8, ...
//                      as traced    as traced    with t = (n - 1) / 2,      with t = n / 2,
//                                                t + 1 elements, times n    t elements, times n
//
// The polynomials are fitted to a few traces, and compared with many more.
#pragma once

#include <algorithm>
#include "dsl/prepared/sample.h"
#include "jit/support/formulas.h"

namespace ingot::dsl {

struct Piece {
  Box box;
  /// At the first point.
  Sample model;
  /// For each power of the sizes, a factor for each of the model's numbers. The powers of the first
  /// size change fastest, and each goes from 0 to 2.
  std::vector<std::vector<std::int64_t>> factors = {};

  /// `Sample::numbers`. The sizes are integers, or the compiler's.
  template <class Number>
  [[nodiscard]] std::vector<Number> numbers_at(const std::vector<Number>& sizes) const {
    std::vector<Number> numbers(model.numbers.size(), Number{0});
    for (std::size_t term = 0; term < factors.size(); ++term) {
      if (std::ranges::none_of(factors[term], std::identity())) continue;
      Number power = 1;
      for (std::size_t axis = 0, rest = term; axis < box.size(); ++axis, rest /= 3) {
        for (std::size_t k = 0; k < rest % 3; ++k) power = power * (sizes[axis] / box[axis].step);
      }
      for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (factors[term][k] != 0) numbers[k] = numbers[k] + power * factors[term][k];
      }
    }
    return numbers;
  }

  /// The numbers in terms of new variables, with the guards that keep those within the box.
  [[nodiscard]] std::vector<jit::Size> general_numbers(const Point& point,
                                                       jit::Formulas& formulas) const;
  [[nodiscard]] jit::Sizes tape_with(const std::vector<jit::Size>& numbers) const;
};

/// A range cannot be served by a few plans.
struct Irregular : std::exception {
  enum class Cause : std::uint8_t { pieces, plans, traces_differ };

  Irregular(Cause cause, Point point) : cause(cause), point(std::move(point)) {}

  Cause cause;
  /// Where that showed.
  Point point;
};

/// Throws `Irregular` if the function changes too often with its sizes.
std::vector<Piece> divide_into_pieces(Sampler& sampler, const Box& range);

}  // namespace ingot::dsl
