// Writes a body of scalars and short vectors as the statements of a routine, with a variable for
// each element.
#pragma once

#include <map>

#include "dsl/control/body.h"

namespace ingot::dsl {

class Loop;
class Branch;

class ScalarWriter {
 public:
  /// Thrown for a body that is too large, or has a step that a routine cannot do.
  struct Unsuited : std::exception {};

  /// An array's elements in row-major order; or else a table of the routine, which has them flat.
  struct Value {
    Form form;
    std::vector<jit::Expression> elements = {};
    int table = -1;
  };
  using Values = std::vector<Value>;

  /// The routine's variables come in this order.
  enum class Role : std::uint8_t { state, input, output, local };

  /// Throws unless a routine can hold it in variables.
  static std::int64_t count_of(const Form& form);

  Value variables(Role role, const Form& form);
  Value table(const Form& form);
  Values write(const Body& body, const Values& parameters);
  /// Steps on while the first of the state holds.
  void write_while(const Body& body, const Values& state, const Values& captures);
  /// All at once, so that two may be exchanged.
  void assign(const Values& targets, const Values& values);

  /// The floats that the body had as numbers. They are its last inputs, so that others can share
  /// the kernel.
  [[nodiscard]] const std::vector<std::pair<DType, std::uint64_t>>& numbers() const {
    return numbers_;
  }
  jit::Routine finish(const std::string& name) &&;

 private:
  using Expression = jit::Expression;

  Expression let(Expression value);
  Expression apply(jit::Op op, DType type, std::vector<Expression> operands);
  Expression number(DType type, std::uint64_t bits);
  /// The flat position that a view reads. With indices it is not a constant.
  std::pair<std::int64_t, std::optional<Expression>> position_in(const Value& source,
                                                                 const Body::Step& step,
                                                                 std::span<const Value> indices,
                                                                 const Shape& where);
  Expression reduced(const Body::Step& step, const Value& x, const Shape& where);
  Expression checked(const Body::Step& step, const Expression& index);
  Expression element_of(const Body::Step& step, const Values& operands, const Value& result,
                        const Shape& where);
  Value scattered(const Body::Step& step, const Values& operands);
  Values write(const Operation& operation, const Values& operands);
  Values write(const Loop& loop, const Values& operands);
  Values write(const Branch& branch, const Values& operands);
  Values copies(const Values& values);
  jit::Block block_of(const std::function<void()>& fill);

  std::array<std::vector<DType>, 4> variables_;
  std::vector<DType> tables_;
  std::vector<jit::Routine::Check> checks_;
  std::vector<std::pair<DType, std::uint64_t>> numbers_;
  std::map<std::pair<DType, std::uint64_t>, Expression> number_inputs_;
  jit::Block block_;
  int code_ = 0;
};

}  // namespace ingot::dsl
