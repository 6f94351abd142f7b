// Turns one C++ function into a routine, by running through its syntax tree and writing down what
// each part would do. Every call is inlined, the standard library's too.
//
// Its members are defined by subject: statements.cc, expressions.cc, objects.cc, operators.cc,
// calls.cc and library.cc.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <deque>
#include <span>

#include "tools/lift/types.h"

namespace ingot::lift {

/// An `Unliftable` with its place in the user's source.
struct Refusal {
  clang::SourceLocation location;
  std::string message;
};

/// Past the wrappers that add nothing to an expression's meaning.
const clang::Expr* unwrapped(const clang::Expr* expr);
/// Throws if the function has no body that can be inlined.
const clang::FunctionDecl* definition_of(const clang::FunctionDecl* function);

class Lifter {
 public:
  Lifter(clang::ASTContext& context, Writer& writer, Cells& cells, Types& types)
      : context_(context), writer_(writer), cells_(cells), types_(types) {}

  /// Writes the function's body, for parameters and a result that lie in these places.
  void lift(const clang::FunctionDecl* function, const std::vector<Place>& parameters,
            const Place& result);

 private:
  /// What a jump can leave. The routine has no jumps, so each clears flags that guard what follows.
  struct Scope {
    enum class Kind : std::uint8_t { function, loop, round, choice };
    Kind kind;
    Expression open;
    int jumps = 0;
  };

  /// One inlined call.
  struct Frame {
    const clang::FunctionDecl* function;
    std::optional<Place> self = {};
    /// Where the result is stored, or all that a returned reference may mean.
    Place result = {};
    std::map<const clang::ValueDecl*, Place> variables = {};
    std::vector<Scope> scopes = {};
  };

  /// An array or a table, as something to index.
  struct Elements {
    Place place;
    clang::QualType element;
    /// Nothing for a table.
    std::optional<std::int64_t> count;
    std::string name;
  };

  struct LoopParts {
    /// Its argument says whether the condition has been written before.
    std::function<Expression(bool again)> condition;
    Writer::Write body;
    Writer::Write step = [] {};
    bool tests_first = true;
  };

  /// Runs `work`, and gives its refusal this place unless it has one or that is a library's.
  template <class Work>
  auto at(clang::SourceLocation location, Work work) {
    try {
      return work();
    } catch (const Unliftable& problem) {
      if (!is_users(location)) throw;
      throw Refusal{location, problem.message};
    }
  }
  [[nodiscard]] bool is_users(clang::SourceLocation location) const;
  Frame& frame() { return frames_.back(); }

  // statements.cc
  void statement(const clang::Stmt* stmt);
  void dispatch(const clang::Stmt* stmt);
  void sequence(std::span<const clang::Stmt* const> list, int nesting = 0);
  void declare(const clang::VarDecl* variable);
  Expression condition(const clang::VarDecl* variable, const clang::Expr* test, bool again);
  void enter(Scope::Kind kind);
  void jump(Scope::Kind target);
  void return_from(const clang::ReturnStmt* stmt);
  void loop(const LoopParts& parts);
  void range_loop(const clang::CXXForRangeStmt* stmt);
  void choice(const clang::SwitchStmt* stmt);
  Expression matches(const clang::SwitchCase* label, const clang::SwitchStmt* stmt,
                     const Expression& value);

  // expressions.cc
  Leaves value(const clang::Expr* expr);
  Expression scalar(const clang::Expr* expr) { return std::get<Expression>(value(expr).at(0)); }
  Place place(const clang::Expr* expr);
  /// Of `this` or `&x`. Any other pointer is refused.
  Place pointee(const clang::Expr* expr);
  /// What initialises something of this type, which may be a reference.
  Leaves bound(clang::QualType type, const clang::Expr* expr);
  void discard(const clang::Expr* expr);
  Leaves compute(const clang::Expr* expr);
  Place locate(const clang::Expr* expr);
  std::optional<Leaves> folded(const clang::Expr* expr);
  Leaves cast(const clang::CastExpr* expr);
  Place cast_place(const clang::CastExpr* expr, Place from);
  Place named(const clang::ValueDecl* declaration);
  Place global(const clang::VarDecl* variable);
  Place member(const Place& object, const clang::FieldDecl* field);
  Place temporary(clang::QualType type, const Leaves& leaves);

  Elements elements_of(const clang::Expr* expr);
  Place element(const Elements& array, std::vector<Expression> indices);

  // objects.cc
  /// Builds an object where it will live, since its parts may read or refer to one another.
  void initialise(const Place& object, const clang::Expr* expr);
  /// False if the expression is not one that builds an object.
  bool build(const Place& object, const clang::Expr* expr);
  void braced(const Place& object, clang::QualType type, llvm::ArrayRef<clang::Expr*> initialisers,
              const clang::Expr* filler);
  void construct(const Place& object, const clang::CXXConstructExpr* expr);
  void copy_elements(const Place& object, const clang::ArrayInitLoopExpr* expr);
  void initialise_members(const clang::CXXConstructorDecl* constructor);
  Leaves closure(const clang::LambdaExpr* expr);

  // operators.cc
  Leaves unary(const clang::UnaryOperator* expr);
  Place step(const clang::UnaryOperator* expr, Leaves* before);
  Leaves binary(const clang::BinaryOperator* expr);
  Place assignment(const clang::BinaryOperator* expr);
  Leaves arithmetic(clang::BinaryOperatorKind op, Leaves a, Leaves b);
  Expression real_arithmetic(clang::BinaryOperatorKind op, const Expression& a, Expression b);
  Leaves conditional(const clang::ConditionalOperator* expr);

  // calls.cc
  /// For a function that returns a reference, its one leaf is a `Place`.
  Leaves call(const clang::CallExpr* expr);

  std::vector<Place> pass(const clang::FunctionDecl* function,
                          llvm::ArrayRef<const clang::Expr*> arguments);
  Leaves inline_call(const clang::FunctionDecl* function, const std::optional<Place>& self,
                     const std::vector<Place>& parameters);
  void run(Frame entered, const std::vector<Place>& parameters);

  void bind_captures(const clang::CXXRecordDecl* closure);

  // library.cc
  std::optional<Leaves> library_function(const clang::FunctionDecl* function,
                                         const clang::CallExpr* expr);
  std::optional<Leaves> library_method(const clang::CXXMethodDecl* method,
                                       const clang::Expr* object,
                                       llvm::ArrayRef<const clang::Expr*> arguments);
  std::optional<Leaves> math_function(llvm::StringRef name, const clang::CallExpr* expr);
  std::optional<Leaves> array_function(const clang::FunctionDecl* function,
                                       const clang::CallExpr* expr);
  Leaves limit_of_list(const clang::CallExpr* expr, bool greatest);
  Expression extent_of(const Elements& table, int axis);
  /// One of the functions of "library.inc", by the type of its first parameter.
  const clang::FunctionDecl* own_function(llvm::StringRef name, DType type);
  Leaves call_own(const clang::FunctionDecl* function, const std::vector<Leaves>& arguments);

  clang::ASTContext& context_;
  Writer& writer_;
  Cells& cells_;
  Types& types_;
  std::deque<Frame> frames_;
  std::map<const clang::VarDecl*, Place> constants_;
  /// Expressions that stand for something known, such as the element in a range's loop.
  std::map<const clang::Expr*, Place> placeholders_;
  /// The element that an implicit copy of an array has reached.
  std::int64_t copied_element_ = 0;
};

}  // namespace ingot::lift
