// Turns index expressions into kernel values, and generalises them on the way: every number that
// comes from a shape, unless it is tiny, becomes a parameter. A new shape then costs a lowering,
// and rarely a compile.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "jit/builder.h"
#include "jit/index.h"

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
  Index variable_for(Value position, std::int64_t extent);
  /// Whether the tuple depends on such a variable.
  [[nodiscard]] bool is_loaded(const Tuple& index) const;

  Value value(Index index);
  /// Neighbouring elements of a buffer share a value, and differ in their displacements.
  Address address(int buffer, Index index);
  /// A stride or an offset.
  Value number(std::int64_t value);
  /// The bound of a loop, which is a parameter however small.
  Value extent(std::int64_t value);
  /// The innermost region that defines a variable of the tuple.
  [[nodiscard]] RegionId region_of(const Tuple& index) const;

  /// No value so far can have a larger magnitude. It decides whether 32 bits are enough.
  [[nodiscard]] std::int64_t largest() const { return largest_; }

 private:
  Value atom(const Atom& atom);
  Value quotient(Index dividend, std::int64_t divisor);

  Builder& builder_;
  IndexAlgebra& algebra_;
  std::unordered_map<Index, Value> values_;
  std::map<int, std::vector<std::int64_t>> anchors_;
  std::map<std::pair<ValueId, std::int64_t>, Index> loaded_;
  std::int64_t largest_ = 0;
};

}  // namespace ingot::jit
