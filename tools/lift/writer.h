// Writes a routine statement by statement. It knows nothing of Clang.
//
// An expression is a tree that is evaluated where it is finally used. So one that must outlast an
// assignment, or is wanted twice, is pinned first.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "jit/routine/routine.h"

namespace ingot::lift {

using jit::Expression;
using jit::Op;

Expression constant(DType type, std::uint64_t bits);
inline Expression truth(bool value) { return constant(bool_, value); }
inline bool is_constant(const Expression& x) { return x.kind == Expression::Kind::constant; }

class Writer {
 public:
  explicit Writer(std::string_view name) { routine.name = unique(name); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// A name like this one that the routine does not have yet.
  std::string unique(std::string_view name);
  /// A new variable. `finish` finds its scope.
  Expression variable(std::string_view name, DType type);
  [[nodiscard]] Expression variable(int number) const;
  void assign(const Expression& variable, Expression value);
  /// The value as it is now.
  Expression pinned(Expression value);

  /// The type follows from the operands.
  Expression apply(Op op, std::vector<Expression> operands);
  static Expression convert(Expression value, DType type);
  /// An index of any integer type, as an int32 or an int64.
  static Expression as_index(Expression value);
  /// An int32 that is known to be below the extent.
  Expression checked(Expression index, std::int64_t extent, std::string_view array);
  Expression load(int table, std::vector<Expression> indices);
  /// The choice that an int32 counts to.
  Expression pick(const Expression& number, std::vector<Expression> choices);

  using Write = std::function<void()>;
  /// The statements that `write` adds, which are not yet placed.
  jit::Block gather(const Write& write);
  void branch(const Expression& condition, const Write& body, const Write& otherwise = [] {});
  void loop(const Expression& condition, jit::Block body);

  /// How many statements have been written.
  [[nodiscard]] std::int64_t size() const { return size_; }
  jit::Routine finish() &&;

  jit::Routine routine;

 private:
  void add(jit::Statement statement);

  jit::Block* block_ = &routine.body;
  std::int64_t size_ = 0;
  std::set<std::string> names_ = {"if", "else", "while", "const"};
  std::map<std::string, int> suffixes_;
  /// The variables that are assigned once.
  std::set<std::int64_t> pins_;
  std::map<std::pair<DType, std::vector<std::uint64_t>>, int> tables_;
};

}  // namespace ingot::lift
