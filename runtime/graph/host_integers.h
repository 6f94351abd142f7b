// The arithmetic that a traced function does on its caller's integers. A kernel would wrap where
// the function itself would not, so each call first does the same arithmetic exactly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jit/support/op.h"
#include "jit/support/types.h"

namespace ingot::runtime {

/// Each function that adds a term gives its number.
class HostIntegers {
 public:
  __extension__ using Wide = __int128;

  /// The caller's number at this position.
  int given(int position, DType type);
  int constant(Wide value);
  /// A bool that the host cannot work out. It counts as 1.
  int unknown();
  /// The result must fit the type. `positive` only checks that.
  int apply(jit::Op op, DType type, int left, int right);

  /// Whether no unknown went into it.
  [[nodiscard]] bool is_exact(int term) const { return terms_[term].is_exact; }
  [[nodiscard]] std::size_t size() const { return terms_.size(); }

  /// Adds words that are equal for equal arithmetic.
  void describe(std::vector<std::int64_t>& words) const;

  /// Throws an `OverflowError` if a term does not fit. `values` is room for `size` numbers.
  void check(std::span<const std::uint64_t> numbers, std::span<Wide> values) const;

 private:
  struct Term {
    jit::Op op = jit::Op::positive;
    DType type = int64;
    /// With none, it is the caller's number at `position`, or else `value`.
    int left = -1;
    int right = -1;
    int position = -1;
    Wide value = 0;
    bool is_exact = true;
  };

  int add(const Term& term);

  std::vector<Term> terms_;
};

}  // namespace ingot::runtime
