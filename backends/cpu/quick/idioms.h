// The shapes of kernel IR that a program runs in fewer calls than they have instructions or steps.
#pragma once

#include <array>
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

/// The steps of a scan along a lane loop, which take one call for a whole block:
///
///   %4 = add scan over lanes %3       `terms` is %3, and `carried` is %2
///   %5 = last lane of %4
///   %6 = add %2, %4                   `totals`
///   yield add %2, %5
struct RunningTotal {
  jit::ValueId terms;
  jit::ValueId carried;
  jit::ValueId totals;
  /// The other three, which nothing else uses.
  std::array<jit::ValueId, 3> inner;
};

std::vector<RunningTotal> find_running_totals(const jit::Kernel& kernel,
                                              const std::vector<jit::LaneForm>& forms);

}  // namespace ingot::cpu::quick
