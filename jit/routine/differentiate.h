// Forward differentiation of a routine by one number. It follows the same branches and loops, so it
// needs no record of them.
#pragma once

#include <string>
#include <vector>

#include "jit/routine/routine.h"

namespace ingot::jit {

struct Differentiated {
  /// A routine with the same inputs and tables, the constant ones too. For each of `outputs` it
  /// gives the derivative, and whether there was any dependence.
  ///
  /// By a table, one more input counts to one of the loads from it, as they happen. The derivative
  /// is by the element that that load read. Two more results are its row-major position, and how
  /// many loads there were.
  std::string text;
  /// The outputs that may depend on the number.
  std::vector<int> outputs;
  /// How many loads from the table its code has.
  int loads = 0;
};

/// `operand` counts the inputs, and then the tables.
Differentiated differentiate(const Routine& routine, int operand);

/// `state = factors * state + terms`, for a state of this many members. The inputs are the state,
/// the terms, and a factor for each (row, column) listed.
std::string linear_step(std::span<const DType> state, std::span<const std::pair<int, int>> factors);

}  // namespace ingot::jit
