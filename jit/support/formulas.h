// How a plan's sizes follow from those that may vary, and the guards under which it is right. See
// "jit/support/size.h".
//
// A formula is a variable, an operation on two sizes, or a sum of multiples of those. Equal
// formulas are one formula, so `(n - 1) + (m - n) - m` is a constant and needs no guard. The guards
// on a formula merge into one interval.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "jit/support/formula_kind.h"
#include "jit/support/size.h"

namespace ingot::jit {

class Formulas {
 public:
  /// While it lives, the thread's arithmetic on sizes is recorded in the formulas.
  class Recording {
   public:
    explicit Recording(Formulas* formulas) : outer_(std::exchange(current_, formulas)) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { current_ = outer_; }

   private:
    Formulas* outer_;
  };

  /// The next variable, which has this value in the graph at hand.
  Size variable(std::int64_t value);

  /// The same size, in the form that `Size::at` takes. It is of no use for arithmetic.
  Size keep(Size size);

  /// Ends the recording, and drops the formulas that no guard and no kept size needs.
  void finish();

  /// Gives `changes` what `Size::at` needs for other values of the variables, unless a guard fails.
  /// It allocates only to make that longer than it has been.
  [[nodiscard]] bool solve(const std::function<std::int64_t(int number)>& variable,
                           std::vector<std::int64_t>& changes) const;
  /// The same for the graph at hand.
  [[nodiscard]] std::vector<std::int64_t> unchanged() const {
    return std::vector<std::int64_t>(kept_ + 1);
  }

  /// Once it is finished, these add it, or a size that it has kept, to a table. See
  /// "backends/cpu/exported/driver.cc".
  void write(std::vector<std::int64_t>& table) const;
  void write(Size kept, std::vector<std::int64_t>& table) const;

  // The rest is for `Size`.

  using Kind = FormulaKind;

  static Formulas& current();
  Size sum(Size a, Size b, std::int64_t factor_of_b);
  Size apply(Kind kind, Size a, Size b);
  /// If the divisor is a factor of every term.
  std::optional<Size> exact_quotient(Size a, Size divisor);
  /// Both ends are allowed.
  void require(Size a, std::optional<std::int64_t> least, std::optional<std::int64_t> most);
  void require_nonzero(Size a);

 private:
  /// Formulas that are no sums, in order, each with its factor.
  using Terms = std::vector<std::pair<std::int32_t, std::int64_t>>;

  struct Formula {
    Kind kind = Kind::sum;
    /// For a variable, `a` is its number.
    Size a = 0;
    Size b = 0;
    Terms terms = {};
    /// Its value in the graph at hand, and how far from that the guards let it be.
    std::int64_t value = 0;
    std::int64_t least_change = INT64_MIN;
    std::int64_t most_change = INT64_MAX;
    std::vector<std::int64_t> refused_changes = {};
    /// Its place among those that are kept, or 0.
    std::int32_t kept = 0;
  };

  /// Its place in a table, where 0 is for no formula.
  [[nodiscard]] std::int64_t row_of(std::int32_t number) const;
  Size add(Formula formula);
  Size from_terms(Terms terms, std::int64_t value);

  static inline constinit thread_local Formulas* current_ = nullptr;

  std::vector<Formula> formulas_ = {{}};
  std::map<Terms, std::int32_t> sums_;
  std::map<std::array<std::int64_t, 5>, Size> operations_;
  int variables_ = 0;
  int kept_ = 0;
  /// The formulas that `solve` works out, in order.
  std::vector<std::int32_t> needed_;
};

}  // namespace ingot::jit
