// A parsed program: flat code for a register machine. Running it needs no recursion however long
// an expression is, and an instruction reads its operands where they lie, without copying a handle.
#pragma once

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dsl/dynamic/operators.h"
#include "dsl/dynamic/subscripts.h"
#include "dsl/dynamic/value.h"
#include "dsl/text/source.h"

namespace ingot::text {

using namespace dynamic;

/// Variables and temporaries are both registers.
using Register = std::uint32_t;
inline constexpr Register no_register = ~Register{0};

enum class Opcode : std::uint8_t {
  move,         ///< value
  prefix,       ///< x
  infix,        ///< a, b
  in_place,     ///< target, value
  logical_not,  ///< x
  tuple,        ///< items...
  list,         ///< items...
  call,         ///< function, arguments...
  subscript,    ///< base, entries...
  update,       ///< base, entries..., value; with an operation, a compound assignment
  attribute,    ///< base
  check_items,  ///< iterable, the number of targets that it is unpacked into
  item,         ///< iterable, index
  enter_while,  ///< It comes before the condition, and does nothing to any register.
  jump,         ///<
  jump_if,      ///< condition
  jump_unless,  ///< condition
  next,         ///< iterable, counter: gives an item and counts it, or jumps if none is left
  finish,       ///< results
};

enum class Statement : std::uint8_t { none, if_, while_ };

constexpr bool jumps(Opcode opcode) { return opcode >= Opcode::jump && opcode <= Opcode::next; }

/// An operand of an instruction.
struct Use {
  /// A register, or an index into `Code::constants`.
  std::uint32_t index = 0;
  Position position = 0;
  bool constant = false;
  /// Nothing reads this value of the register again, so the instruction lets go of it.
  bool last = false;
  /// In a subscript: this use and the next two are a slice.
  bool slice = false;
  /// In a call: the argument's keyword.
  std::string_view keyword = {};
};

struct Instruction {
  Opcode opcode;
  Position position = 0;
  Register result = no_register;
  /// Its stretch of `Code::uses`.
  std::uint32_t first_use = 0;
  std::uint32_t use_count = 0;
  /// Where a jump goes, counted from itself so that a stretch of code can be moved.
  std::int32_t distance = 0;

  // Each of these belongs to a few opcodes.
  Test test = Test::if_else;
  /// Of a `jump_unless` that begins the block of a statement.
  Statement statement = Statement::none;
  std::uint32_t loop = 0;
  const Operator* operation = nullptr;
  const Attribute* attribute = nullptr;
};

/// The registers that die as `next` goes each way.
struct Loop {
  std::vector<Register> dead_inside;
  std::vector<Register> dead_after;
};

struct Variable {
  /// Empty for a temporary.
  std::string_view name;
  bool assigned = false;
};

/// Its strings point into itself, so it stays where it is made.
struct Code {
  Code(std::string_view text, std::string_view name) : source(text, name) {}
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  [[nodiscard]] std::span<const Use> uses_of(const Instruction& instruction) const {
    return std::span(uses).subspan(instruction.first_use, instruction.use_count);
  }

  Source source;
  std::vector<Instruction> instructions;
  std::vector<Use> uses;
  std::vector<Value> constants;
  std::vector<Loop> loops;
  /// For each instruction that a jump goes to, a bit for each register that is live there.
  std::unordered_map<std::size_t, std::vector<std::uint64_t>> live_at;
  /// The registers that may be read before they are assigned.
  std::vector<Register> live_at_start;
  std::forward_list<std::string> strings;

  /// For each register.
  std::vector<Variable> variables;
  /// What each starts with: the built-in value of its name, if it has one.
  std::vector<Value> initial_values;
  std::unordered_map<std::string_view, Register> registers_by_name;
};

}  // namespace ingot::text
