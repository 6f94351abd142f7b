// Turns index expressions into kernel values, and generalises them on the way: every number that
// comes from a shape, unless it is tiny, becomes a parameter. A new shape then costs a lowering,
// and rarely a compile.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "jit/kernel/builder.h"
#include "jit/kernel/index.h"

namespace ingot::jit {

struct Address {
  Value value;
  std::int64_t displacement;
};

class Addressing {
 public:
  Addressing(Builder& builder, IndexAlgebra& algebra) : builder_(builder), algebra_(algebra) {}

  void bind(Index variable, Value value) { values_[variable] = value; }
  /// Before another nest, which may bind the same variables to its own loops.
  void unbind_all() {
    values_.clear();
    loaded_.clear();
  }
  /// The variable for an index that was loaded or computed, and is below `extent`.
  Index variable_for(Value position, Size extent);
  /// Whether the tuple depends on such a variable.
  [[nodiscard]] bool is_loaded(const Tuple& index) const;

  Value value(Index index);
  /// Neighbouring elements of a buffer share a value, and differ in their displacements.
  Address address(int buffer, Index index);
  /// A stride or an offset.
  Value number(Size value);
  /// The bound of a loop, which is a parameter however small.
  Value extent(Size value);
  /// The innermost region that defines a variable of the tuple.
  [[nodiscard]] RegionId region_of(const Tuple& index) const;

  /// Whether every value so far, and a step past it, fits the builder's type for indices.
  [[nodiscard]] bool fits() const { return fits_; }

 private:
  void note(Size value);
  Value atom(const Atom& atom);
  Value quotient(Index dividend, Size divisor);

  Builder& builder_;
  IndexAlgebra& algebra_;
  Table<Index, Value> values_;
  std::map<int, Sizes> anchors_;
  std::map<std::pair<ValueId, Size::Key>, Index> loaded_;
  bool fits_ = true;
};

}  // namespace ingot::jit
