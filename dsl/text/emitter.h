// Appends instructions to a program's code and hands out its registers.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "dsl/text/code.h"

namespace ingot::text {

/// Where an expression's value will be.
struct Place : Use {
  /// It is a temporary that is free again once an instruction has used it.
  bool owned = false;

  /// The same place, for a use that is not the final one.
  [[nodiscard]] Place borrowed() const { return {*this, false}; }
};

using Places = std::vector<Place>;

class Emitter {
 public:
  explicit Emitter(Code& code) : code_(code) {}

  Place constant(Value value, Position position);
  Place variable(std::string_view name, Position position);
  Place temporary(Position position);
  void release(const Place& place);

  /// Keeps a string for as long as the code.
  std::string_view keep(std::string text);
  [[nodiscard]] const Value& constant_at(const Place& place) const {
    return code_.constants[place.index];
  }

  /// The index that the next instruction will have.
  [[nodiscard]] std::size_t here() const { return code_.instructions.size(); }

  /// Adds an instruction and returns its index.
  std::size_t emit(Instruction instruction, const Places& operands);
  /// Adds an instruction whose result goes to a new temporary.
  Place compute(Instruction instruction, const Places& operands);
  void move(const Place& target, const Place& value);
  /// `value` in a temporary, which no assignment changes.
  Place hold(const Place& value);

  /// Aims the jump at index `jump` at index `target`.
  void aim(std::size_t jump, std::size_t target);
  /// Makes the instructions from `middle` on run before those from `first` to `middle`.
  void hoist(std::size_t first, std::size_t middle);

 private:
  Place new_register(std::string_view name, Position position);

  Code& code_;
  std::vector<Register> free_;
};

}  // namespace ingot::text
