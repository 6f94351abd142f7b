// Calls, which are inlined.
#include <clang/Basic/SourceManager.h>

#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

constexpr std::size_t most_depth = 100;
constexpr std::int64_t most_statements = 100000;

[[noreturn]] void refuse_undefined(const FunctionDecl* function) {
  const std::string name = function->getNameAsString();
  const auto mentions = [&](std::initializer_list<const char*> words) {
    return function->isExternC() && std::ranges::any_of(words, [&](const char* word) {
             return name.find(word) != std::string::npos;
           });
  };
  if (mentions({"assert"}))
    throw Unliftable{"a lifted function cannot assert; return a flag, or lift it with -DNDEBUG"};
  if (mentions({"printf", "scanf", "put", "getc", "open", "read", "write"})) {
    throw Unliftable{"a lifted function cannot do I/O; return the value, and print the array"};
  }
  if (mentions({"alloc", "free"}))
    throw Unliftable{"a lifted function cannot allocate; use a local variable or a std::array"};
  if (mentions({"rand"}))
    throw Unliftable{"'" + name + "' has hidden state; pass in an array from ingot::random"};
  if (mentions({"memcpy"}))
    throw Unliftable{"a lifted function cannot use memcpy; assign, or use std::bit_cast"};
  if (function->isInStdNamespace() || function->getBuiltinID() != 0 ||
      function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation())) {
    throw Unliftable{"the library's '" + name + "' cannot be lifted; write it in plain arithmetic"};
  }
  throw Unliftable{
      "'" + name +
      "' has no visible definition; define it in this header, or in one that it includes"};
}

}  // namespace

const FunctionDecl* definition_of(const FunctionDecl* function) {
  const FunctionDecl* definition = nullptr;
  if (!function->hasBody(definition) || definition->getBody() == nullptr)
    refuse_undefined(function);
  if (definition->isVariadic())
    throw Unliftable{"a lifted function cannot use C's variable arguments; use a template"};
  return definition;
}

void Lifter::lift(const FunctionDecl* function, const std::vector<Place>& parameters,
                  const Place& result) {
  run({.function = function, .result = result}, parameters);
}

void Lifter::bind_captures(const CXXRecordDecl* closure) {
  llvm::DenseMap<const ValueDecl*, FieldDecl*> fields;
  FieldDecl* self = nullptr;
  closure->getCaptureFields(fields, self);
  const Place object = *frame().self;
  for (const auto& [variable, field] : fields) frame().variables[variable] = member(object, field);
  frame().self = self != nullptr ? std::optional(member(object, self)) : std::nullopt;
}

void Lifter::run(Frame entered, const std::vector<Place>& parameters) {
  const FunctionDecl* const function = entered.function;
  if (std::ranges::count(frames_, function, &Frame::function) > 0) {
    throw Unliftable{"a lifted function cannot use recursion, and '" + function->getNameAsString() +
                     "' calls itself; write it as a loop"};
  }
  if (frames_.size() >= most_depth || writer_.size() > most_statements) {
    throw Unliftable{
        "with its calls inlined this function is too large; use loops in place of repeated calls"};
  }
  frames_.push_back(std::move(entered));
  for (unsigned k = 0; k < parameters.size(); ++k)
    frame().variables[function->getParamDecl(k)] = parameters[k];
  const auto* const method = dyn_cast<CXXMethodDecl>(function);
  if (method != nullptr && method->getParent()->isLambda() && frame().self)
    bind_captures(method->getParent());
  enter(Scope::Kind::function);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
    initialise_members(constructor);
  statement(function->getBody());
}

Leaves Lifter::inline_call(const FunctionDecl* function, const std::optional<Place>& self,
                           const std::vector<Place>& parameters) {
  const QualType type = function->getReturnType();
  const std::string name =
      function->getIdentifier() != nullptr ? function->getNameAsString() : "result";
  const bool refers = type->isReferenceType();
  const Place result = refers ? Place{{}, writer_.variable("which", int32)}
                              : cells_.allocate(name, types_.layout(type));
  try {
    run({function, self, result}, parameters);
  } catch (Unliftable& problem) {
    const FunctionDecl* const caller =
        frames_.size() > 1 ? frames_[frames_.size() - 2].function : nullptr;
    if (frame().function == function && !is_users(function->getLocation())) {
      if (caller != nullptr && is_users(caller->getLocation()))
        problem.message = "in '" + function->getQualifiedNameAsString() + "': " + problem.message;
      frames_.pop_back();
    }
    throw;
  }
  const Place returned = frame().result;
  frames_.pop_back();
  if (refers && returned.starts.empty())
    throw Unliftable{"'" + name + "' never returns; give it a return statement"};
  return refers ? Leaves{returned} : cells_.load(result, types_.size(type));
}

std::vector<Place> Lifter::pass(const FunctionDecl* function, ArrayRef<const Expr*> arguments) {
  std::vector<Place> places;
  for (const auto [parameter, argument] : llvm::zip(function->parameters(), arguments)) {
    if (parameter->getType()->isReferenceType()) {
      places.push_back(place(argument));
      continue;
    }
    const Place object = cells_.allocate(parameter->getName(), types_.layout(parameter->getType()));
    initialise(object, argument);
    places.push_back(object);
  }
  return places;
}

Leaves Lifter::call(const CallExpr* expr) {
  const FunctionDecl* const function = expr->getDirectCallee();
  if (function == nullptr)
    throw Unliftable{"a lifted function cannot call through a pointer; use a template or a switch"};
  ArrayRef<const Expr*> arguments(expr->getArgs(), expr->getNumArgs());
  const auto* const method = dyn_cast<CXXMethodDecl>(function);
  if (method == nullptr || method->isStatic()) {
    if (std::optional<Leaves> result = library_function(function, expr)) return std::move(*result);
    const FunctionDecl* const definition = definition_of(function);
    return inline_call(definition, {}, pass(definition, arguments));
  }

  const auto* const by_name = dyn_cast<CXXMemberCallExpr>(expr);
  const Expr* const object =
      by_name != nullptr ? by_name->getImplicitObjectArgument() : arguments.front();
  if (by_name == nullptr) arguments = arguments.drop_front();
  if (std::optional<Leaves> result = library_method(method, object, arguments))
    return std::move(*result);
  const auto locate_object = [&] {
    if (object->getType()->isPointerType()) return pointee(object);
    Place found = place(object);
    types_.layout(object->getType());
    return found;
  };
  const bool assigns = method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator();
  if (assigns && (method->isTrivial() || types_.table(arguments[0]->getType()))) {
    Leaves given = value(arguments[0]);
    cells_.pin(given);
    const Place self = locate_object();
    cells_.store(self, std::move(given));
    return {self};
  }
  // The right side of an assignment comes first, even if the operator is a function.
  const auto* const as_operator = dyn_cast<CXXOperatorCallExpr>(expr);
  std::optional<Place> self;
  if (as_operator == nullptr || !as_operator->isAssignmentOp()) self = locate_object();
  const FunctionDecl* const definition = definition_of(method);
  const std::vector<Place> parameters = pass(definition, arguments);
  return inline_call(definition, self ? *self : locate_object(), parameters);
}

}  // namespace ingot::lift
