// The shapes of kernel IR that a program runs in fewer calls than they have instructions or steps.
#pragma once

#include <optional>
#include <vector>

#include "jit/kernel/lanes.h"

namespace ingot::cpu::quick {

/// If several steps of a plain loop can be taken as one block: the forms that values have then. Its
/// body must be arithmetic and loads, and then either stores, or one lane loop that is the same for
/// every step.
std::optional<std::vector<jit::LaneForm>> forms_in_rows(const jit::Kernel& kernel,
                                                        const std::vector<jit::LaneForm>& forms,
                                                        jit::ValueId loop);

/// Steps of Horner's rule with constant coefficients. Each is `sum = fma(sum, x, c)`, or if it is
/// in pairs, `sum = fma(sum, x * x, fma(x, c, d))`. The sum starts as `start`.
struct Polynomial {
  jit::ValueId start;
  jit::ValueId x;
  bool is_in_pairs;
  std::vector<jit::ValueId> coefficients;
};

struct Polynomials {
  /// It starts with none.
  explicit Polynomials(const jit::Kernel& kernel)
      : ending(kernel.values.size()), is_inner(kernel.values.size()) {}

  /// For each value: the polynomial that ends with it, and whether only one that ends later uses
  /// it.
  std::vector<std::optional<Polynomial>> ending;
  std::vector<bool> is_inner;
};

Polynomials find_polynomials(const jit::Kernel& kernel, const std::vector<jit::LaneForm>& forms);

}  // namespace ingot::cpu::quick
