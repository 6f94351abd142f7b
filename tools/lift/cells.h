// The objects of the function being lifted. Each is a run of cells, one for each scalar in it, and
// each cell is a variable of the routine. So there are no addresses: a reference is a short list of
// the cells that it may mean.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/lift/writer.h"

namespace ingot::lift {

/// Thrown for code outside the subset. Whoever knows the place in the source adds it.
struct Unliftable {
  std::string message;
};

struct Place {
  /// The first cell of each object that it may be.
  std::vector<int> starts;
  /// Which of them it is: a pinned int32.
  Expression choice = constant(int32, 0);

  [[nodiscard]] Place operator+(int cells) const;
};

/// A parameter that is a whole array. A complex one is this table and the next.
struct TableName {
  int number;
};

/// What a cell holds. A reference and a table are known while lifting, and have no variable.
using Leaf = std::variant<Expression, Place, TableName>;
using Leaves = std::vector<Leaf>;

struct LeafType {
  /// Nothing for a reference or a table.
  std::optional<DType> type;
  /// To follow the object's name.
  std::string suffix = {};
};

class Cells {
 public:
  explicit Cells(Writer& writer) : writer_(writer) {}

  /// An object that has yet to be stored to.
  Place allocate(std::string_view name, const std::vector<LeafType>& layout);
  /// An object whose cells are these very variables or constants.
  Place adopt(const Leaves& leaves);

  Leaves load(const Place& place, std::size_t count);
  /// Reads all of the value before it writes any.
  void store(const Place& place, Leaves value);
  void pin(Leaves& leaves);

  /// Element `index`, a checked one, of an array of `count` elements of `size` cells each.
  Place element(const Place& array, const Expression& index, std::int64_t count, int size);
  /// Adds another possibility to a place whose choice is a variable, and chooses it.
  void add_choice(Place& among, const Place& chosen);

 private:
  Expression pick(const Expression& number, std::vector<Expression> choices);
  void bind(std::optional<Leaf>& cell, const Leaf& target);

  Writer& writer_;
  /// Nothing in a reference that is not yet bound.
  std::vector<std::optional<Leaf>> cells_;
};

}  // namespace ingot::lift
