// Index algebra: sums of multiples of variables, quotients, remainders and clamps, with known
// ranges. Views become arithmetic here, and most of it cancels before a kernel sees it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "jit/support/hash.h"
#include "jit/support/size.h"

namespace ingot::jit {

/// An expression in one `IndexAlgebra`. Equal expressions are equal handles.
enum class Index : std::int32_t {};

/// An index for each axis of an array.
using Tuple = List<Index>;

/// Both ends are included.
struct Range {
  Size low = 0;
  Size high = 0;
};

/// What a sum is made of.
struct Atom {
  enum class Kind : std::uint8_t { variable, quotient, remainder, at_least, at_most };

  Kind kind = Kind::variable;
  Index operand = {};  ///< Never negative under a quotient or a remainder.
  Size number = 0;     ///< The divisor or the bound.
  Range range = {};
};

struct Term {
  Index atom;  ///< The expression that is this atom alone.
  Size factor;
};

struct Sum {
  List<Term> terms;  ///< Ordered by atom, with no zero factor.
  Size constant = 0;
};

class IndexAlgebra {
 public:
  using Substitution = OrderedTable<Index, Index>;

  Index constant(Size value);
  /// A new variable from 0 up to `extent`, or 0 if that is its only value.
  Index variable(Size extent);

  Index add(Index a, Index b, Size factor_of_b = 1);
  Index shift(Index a, Size amount);
  Index scale(Index a, Size factor) { return add(constant(0), a, factor); }
  /// Rounds down. The divisor is positive.
  Index divide(Index a, Size divisor);
  Index modulo(Index a, Size divisor);
  Index clamp(Index a, Size low, Size high);

  /// Replaces variables, and simplifies again. Intermediate results are added to `substitution`.
  Index substitute(Index a, Substitution& substitution);

  [[nodiscard]] const Sum& sum(Index a) const { return entry(a).sum; }
  [[nodiscard]] Range range(Index a) const { return entry(a).range; }
  /// The same while one variable keeps to a part of its own range.
  [[nodiscard]] Range range(Index a, Index variable, Range part) const;
  [[nodiscard]] const Atom& atom(Index a) const { return entry(a).atom; }
  /// The variables that `a` depends on, in order of creation.
  [[nodiscard]] const List<Index>& variables(Index a) const { return entry(a).variables; }
  /// How many quotients, remainders and clamps lie one inside another.
  [[nodiscard]] int nesting(Index a) const { return entry(a).nesting; }
  [[nodiscard]] bool depends_on(Index a, Index variable) const;
  /// Whether `variable` appears in `a` only as a term of its own.
  [[nodiscard]] bool is_linear_in(Index a, Index variable) const;
  /// The factor of that term, or 0.
  [[nodiscard]] Size factor(Index a, Index variable) const;

 private:
  struct Entry {
    Sum sum;
    Range range;
    Atom atom;  // Meaningful when the sum is one atom alone.
    List<Index> variables;
    int nesting;
  };

  /// `a == divisor * whole + rest`, with `rest` small and not negative.
  struct Split {
    Index whole;
    Index rest;
  };

  [[nodiscard]] const Entry& entry(Index a) const { return entries_[static_cast<int>(a)]; }
  [[nodiscard]] const Atom* lone_atom(Index a, Atom::Kind kind) const;
  Index intern(Sum sum);
  Index intern(const Atom& atom);
  Index recombine(Index a);
  Split split(Index a, Size divisor);
  Size common_factor(Index a, Size divisor);

  // A deque, so that references outlive the next expression.
  std::deque<Entry> entries_;
  Table<List<std::int64_t>, Index, VectorHash> sums_;
  Table<List<std::int64_t>, Index, VectorHash> atoms_;
  /// Room for a key, which most lookups need not keep.
  List<std::int64_t> key_;
};

}  // namespace ingot::jit
