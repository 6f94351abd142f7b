// A routine: a function of single elements, with branches and loops. `ingot-lift` writes one for a
// C++ function, and a graph calls it.
//
// Its variables are mutable, its control flow has no jumps, and nothing in it is undefined. A
// variable lives from its first assignment to the end of that block. Values are bool, integers,
// float32 and float64: a complex parameter or result is two of them.
#pragma once

#include <ingot/dtype.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/scalar/expression.h"
#include "jit/support/op.h"

namespace ingot::jit {

/// Operands and results together. Each takes a parameter of a kernel.
constexpr int most_routine_arrays = 48;

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t { assign, branch, loop };

  Kind kind = Kind::assign;
  /// What is assigned, or the condition.
  Expression value = {};
  int variable = -1;
  Block body = {};
  Block otherwise = {};
};

/// What a block takes, for the cost models.
struct Weight {
  /// Simple instructions to compile, and to run.
  double code = 0;
  double work = 0;
  bool loops = false;
  /// The size of the widest type that it computes in, conversions aside.
  int widest = 1;
};

struct Routine {
  struct Named {
    std::string name;
    DType type;
    /// Of a parameter that is a whole array, which is then a table.
    int rank = 0;
  };
  struct Table {
    Named named;
    /// The check of its first axis. The others follow.
    int first_check;
    /// The bits of a constant table. Empty for a parameter.
    std::vector<std::uint64_t> values = {};
  };
  /// An index that fails one counts as 0, ends every loop, and fails the evaluation.
  struct Check {
    std::string name;
    /// A table and its axis, or -1 and an extent.
    int table;
    std::int64_t number;
  };

  std::string name;
  std::vector<Named> parameters;
  std::vector<Named> results;
  /// The parts of the element parameters, then those of the results, then the locals.
  std::vector<Named> variables;
  int inputs = 0;
  int outputs = 0;
  /// The parts of the array parameters, then the constant tables.
  std::vector<Table> tables;
  std::vector<Check> checks;
  Block body;
  /// Of the body, once it is parsed.
  Weight weight;

  /// Counts the functions, nodes and plans that hold its address. A copy has none.
  struct Holders {
    Holders() = default;
    Holders(const Holders& /*other*/) {}
    Holders& operator=(const Holders& /*other*/) { return *this; }  // NOLINT(*-self-assign*)
    std::atomic<std::int64_t> count = 0;
  };
  mutable Holders holders;
  void retain() const { ++holders.count; }
  void release() const { --holders.count; }

  // These keep the lists above in step. Add all parameters, then all results, then the rest.
  void add_parameter(const Named& parameter);
  void add_result(const Named& result);
  int add_table(const Named& named, std::vector<std::uint64_t> values = {});

  /// What to say of an index that fails a check. `extent_of` knows the tables.
  [[nodiscard]] std::string explain(
      int check, const std::function<std::int64_t(int table, int axis)>& extent_of) const;
};

/// Calls `visit` for an expression and all beneath it, or for all in a block.
void for_each_expression(const Expression& expression,
                         const std::function<void(const Expression&)>& visit);
void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit);

/// Changes each expression, operands first, and gives every variable a new number.
void rewrite(Block& block, const std::function<void(Expression&)>& expression,
             const std::function<int(int)>& variable);

bool uses_type(const Block& block, DType type);

Weight weight_of(const Block& block);

/// The text is a stored format, which generated headers hold. See docs/functions.md.
std::string to_string(const Routine& routine);
/// Throws an `ArgumentError` unless the text is a routine whose types and scopes all fit.
Routine parse_routine(std::string_view text);

}  // namespace ingot::jit
