// The parts of the standard library that cannot be inlined, because they are built into the
// compiler or work through pointers.
#include <clang/AST/DeclTemplate.h>

#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

std::optional<Op> op_named(StringRef name) {
  using enum Op;
  if (name == "fabs" || name == "labs" || name == "llabs") return abs;
  if (name == "rint" || name == "nearbyint") return round;
  if (name == "fmod") return modulo;
  for (const Op op :
       {abs,      acos,     acosh, asin,  asinh,  atan, atan2, atanh, cbrt,  ceil,
        copysign, cos,      cosh,  erf,   erfc,   exp,  exp2,  expm1, floor, fma,
        hypot,    isfinite, isinf, isnan, lgamma, log,  log10, log1p, log2,  nextafter,
        pow,      signbit,  sin,   sinh,  sqrt,   tan,  tanh,  trunc}) {
    if (name == StringRef(info(op).name)) return op;
  }
  return std::nullopt;
}

bool is_std_overload_for_floats(const FunctionDecl* function) {
  const auto is_like_first = [&](const ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getCanonicalType();
    return type->isPointerType() ||
           (type->isRealFloatingType() &&
            type == function->getParamDecl(0)->getType().getCanonicalType());
  };
  return function->isInStdNamespace() && std::ranges::all_of(function->parameters(), is_like_first);
}

}  // namespace

const FunctionDecl* Lifter::own_function(StringRef name, DType type) {
  for (const NamedDecl* found :
       context_.getTranslationUnitDecl()->lookup(&context_.Idents.get("IngotLibrary"))) {
    for (const ClassTemplateSpecializationDecl* functions :
         llvm::cast<ClassTemplateDecl>(found)->specializations()) {
      if (types_.scalar(functions->getTemplateArgs()[0].getAsType()) != type) continue;
      if (const auto method = functions->lookup(&context_.Idents.get(name)); !method.empty())
        return dyn_cast<FunctionDecl>(method.front());
    }
  }
  return nullptr;
}

Leaves Lifter::call_own(const FunctionDecl* function, const std::vector<Leaves>& arguments) {
  std::vector<Place> places;
  for (const auto [parameter, leaves] : llvm::zip(function->parameters(), arguments)) {
    places.push_back(parameter->getType()->isReferenceType()
                         ? std::get<Place>(leaves[0])
                         : temporary(parameter->getType(), leaves));
  }
  return inline_call(function->getDefinition(), {}, places);
}

std::optional<Leaves> Lifter::math_function(StringRef name, const CallExpr* expr) {
  const QualType first = expr->getArg(0)->getType();
  if (!first->isArithmeticType()) return std::nullopt;
  const DType type = *types_.layout(first)[0].type;
  const FunctionDecl* const own = own_function(name, type);
  const std::optional<Op> op = op_named(name);
  if (own != nullptr ? own->getNumParams() != expr->getNumArgs()
                     : !op || std::cmp_not_equal(info(*op).arity, expr->getNumArgs()))
    return std::nullopt;

  std::vector<Leaves> arguments;
  std::vector<Expression> operands;
  for (const Expr* argument : expr->arguments()) {
    Leaves& leaves = arguments.emplace_back(
        argument->getType()->isPointerType() ? Leaves{pointee(argument)} : value(argument));
    if (expr->getNumArgs() > 1 && expr->HasSideEffects(context_)) cells_.pin(leaves);
    if (own == nullptr) operands.push_back(std::get<Expression>(leaves[0]));
  }
  Leaves result = own != nullptr ? call_own(own, arguments) : Leaves{writer_.apply(*op, operands)};
  for (Leaf& part : result)
    part = Writer::convert(std::get<Expression>(part), *types_.layout(expr->getType())[0].type);
  return result;
}

Leaves Lifter::limit_of_list(const CallExpr* expr, bool greatest) {
  const Elements list = elements_of(expr->getArg(0));
  types_.scalar(list.element);
  const Leaves values = cells_.load(list.place, list.count.value_or(0));
  Expression best = std::get<Expression>(values[0]);
  for (const Leaf& leaf : std::span(values).subspan(1)) {
    const auto& next = std::get<Expression>(leaf);
    best = writer_.pinned(writer_.apply(
        Op::select, {writer_.apply(greatest ? Op::greater : Op::less, {next, best}), next, best}));
  }
  return {best};
}

std::optional<Leaves> Lifter::array_function(const FunctionDecl* function, const CallExpr* expr) {
  if (!function->isInStdNamespace() || expr->getNumArgs() != 2) return std::nullopt;
  const QualType type = expr->getArg(0)->getType();
  QualType element = type;
  while (is_std(element, "array") && !element->getAsCXXRecordDecl()->field_empty())
    element = context_.getBaseElementType(element->getAsCXXRecordDecl()->field_begin()->getType());
  const bool compares = function->getOverloadedOperator() == OO_EqualEqual;
  if (!is_std(type, "array") || (!element->isArithmeticType() && !is_std(element, "complex")) ||
      (!compares && function->getNameAsString() != "swap"))
    return std::nullopt;

  const Place a = place(expr->getArg(0));
  const Place b = place(expr->getArg(1));
  Leaves first = cells_.load(a, types_.size(type));
  Leaves second = cells_.load(b, types_.size(type));
  if (!compares) {
    cells_.pin(first);
    cells_.store(a, std::move(second));
    cells_.store(b, std::move(first));
    return Leaves();
  }
  Expression same = truth(true);
  for (const auto [x, y] : llvm::zip(first, second)) {
    const Expression equal =
        writer_.apply(Op::equal, {std::get<Expression>(x), std::get<Expression>(y)});
    same = writer_.pinned(writer_.apply(Op::logical_and, {same, equal}));
  }
  return Leaves{same};
}

std::optional<Leaves> Lifter::library_function(const FunctionDecl* function, const CallExpr* expr) {
  if (std::optional<Leaves> result = array_function(function, expr)) return result;
  if (function->getIdentifier() == nullptr) return std::nullopt;
  StringRef name = function->getName();
  const bool is_builtin = name.consume_front("__builtin_");
  if (is_builtin && (name == "unreachable" || name == "assume")) return Leaves();
  if (expr->getNumArgs() == 0) return std::nullopt;
  if (is_builtin && name == "expect") return value(expr->getArg(0));
  if (function->isInStdNamespace() && expr->getNumArgs() == 1) {
    if (name == "move" || name == "forward" || name == "as_const" || name == "move_if_noexcept")
      return Leaves{place(expr->getArg(0))};
    if ((name == "min" || name == "max") && is_std(expr->getArg(0)->getType(), "initializer_list"))
      return limit_of_list(expr, name == "max");
  }
  const bool is_from_c = function->isExternC() && !is_users(function->getLocation());
  if (!is_builtin && !is_from_c && !is_std_overload_for_floats(function)) return std::nullopt;
  // C's names end in the type: sinf, popcountll.
  for (const StringRef suffix : {"", "f", "l", "ll"}) {
    if (!name.ends_with(suffix)) continue;
    if (std::optional<Leaves> result = math_function(name.drop_back(suffix.size()), expr))
      return result;
  }
  return std::nullopt;
}

Expression Lifter::extent_of(const Elements& table, int axis) {
  const int number = std::get<TableName>(cells_.load(table.place, 1)[0]).number;
  return {Expression::Kind::extent, Op::positive, int64, number, {constant(int32, axis)}};
}

std::optional<Leaves> Lifter::library_method(const CXXMethodDecl* method, const Expr* object,
                                             ArrayRef<const Expr*> arguments) {
  const std::optional<TableType> table = types_.table(object->getType());
  const std::string name = method->getNameAsString();
  const bool indexes = name == "operator[]" || name == "operator()" || name == "at";
  const bool at_an_end = name == "front" || name == "back";
  if (table ? name == "operator="
            : !is_std(object->getType(), "array") || (!indexes && !at_an_end && name != "fill"))
    return std::nullopt;

  const Elements array = elements_of(object);
  std::vector<Expression> indices;
  if (name == "fill") {
    Leaves given = value(arguments[0]);
    cells_.pin(given);
    for (int k = 0; k < *array.count; ++k)
      cells_.store(array.place + k * types_.size(array.element), given);
    return Leaves();
  }
  for (const Expr* argument : arguments)
    indices.push_back(arguments.size() > 1 ? writer_.pinned(scalar(argument)) : scalar(argument));
  Expression size = array.count ? constant(int64, *array.count) : extent_of(array, 0);
  if (at_an_end)
    indices = {name == "front" ? constant(int64, 0)
               : array.count   ? constant(int64, *array.count - 1)
                               : writer_.apply(Op::subtract, {size, constant(int64, 1)})};
  if (indexes || at_an_end) {
    const Place found = element(array, indices);
    return method->getReturnType()->isReferenceType()
               ? Leaves{found}
               : cells_.load(found, types_.size(array.element));
  }
  if (name == "extent") {
    std::vector<Expression> extents(table->rank);
    for (int axis = 0; axis < table->rank; ++axis) extents[axis] = extent_of(array, axis);
    const Expression axis = writer_.checked(indices[0], table->rank, "extents");
    return Leaves{is_constant(axis) ? extents[axis.number] : writer_.pick(axis, extents)};
  }
  if (name != "size" && name != "empty")
    throw Unliftable{"a table has no '" + name + "' here; index it, or loop over it"};
  for (int axis = 1; axis < table->rank; ++axis)
    size = writer_.apply(Op::multiply, {size, extent_of(array, axis)});
  return Leaves{name == "empty" ? writer_.apply(Op::equal, {size, constant(int64, 0)})
                                : Writer::convert(size, types_.scalar(method->getReturnType()))};
}

}  // namespace ingot::lift
