// Values and places: names, members, elements and conversions.
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

[[noreturn]] void refuse(const Expr* expr) {
  if (isa<CXXNewExpr, CXXDeleteExpr>(expr))
    throw Unliftable{"a lifted function cannot allocate; use a local variable or a std::array"};
  if (isa<CXXThrowExpr>(expr))
    throw Unliftable{"a lifted function cannot use exceptions; return a flag or a NaN"};
  if (isa<StringLiteral>(expr))
    throw Unliftable{"a lifted function cannot use strings; use a constexpr std::array of char"};
  if (expr->getType()->isPointerType()) refuse_pointers();
  throw Unliftable{std::string("a lifted function cannot hold this kind of expression (") +
                   expr->getStmtClassName() + "); write it with plain operators and calls"};
}

std::string name_of(const Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(expr)) return name->getDecl()->getNameAsString();
  if (const auto* member = dyn_cast<MemberExpr>(expr))
    return member->getMemberDecl()->getNameAsString();
  if (const auto* row = dyn_cast<ArraySubscriptExpr>(expr)) return name_of(row->getBase());
  return "array";
}

}  // namespace

const Expr* unwrapped(const Expr* expr) {
  for (const Expr* before = nullptr; expr != before;) {
    before = expr;
    expr = expr->IgnoreParens();
    if (const auto* full = dyn_cast<FullExpr>(expr)) expr = full->getSubExpr();
    if (const auto* given = dyn_cast<SubstNonTypeTemplateParmExpr>(expr))
      expr = given->getReplacement();
    if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(expr)) expr = argument->getExpr();
    if (const auto* initial = dyn_cast<CXXDefaultInitExpr>(expr)) expr = initial->getExpr();
    if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(expr)) expr = bound->getSubExpr();
    if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expr))
      expr = rewritten->getSemanticForm();
    if (const auto* list = dyn_cast<InitListExpr>(expr); list != nullptr && list->isTransparent())
      expr = list->getInit(0);
  }
  return expr;
}

bool Lifter::is_users(SourceLocation location) const {
  const SourceManager& sources = context_.getSourceManager();
  return location.isValid() && !sources.isInSystemHeader(sources.getExpansionLoc(location));
}

std::optional<Leaves> Lifter::folded(const Expr* expr) {
  const CXXRecordDecl* const record = expr->getType()->getAsCXXRecordDecl();
  const bool is_small =
      record != nullptr ? record->isEmpty()
                        : expr->getType()->isArithmeticType() || expr->getType()->isEnumeralType();
  Expr::EvalResult result;
  if (!is_small || !expr->EvaluateAsRValue(result, context_) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return std::nullopt;
  Leaves leaves;
  types_.flatten(result.Val, expr->getType(), leaves);
  return leaves;
}

Leaves Lifter::value(const Expr* expr) {
  return at(expr->getExprLoc(), [&] {
    if (std::optional<Leaves> known = folded(expr)) return std::move(*known);
    if (expr->isPRValue()) return compute(unwrapped(expr));
    const Place object = place(expr);
    return cells_.load(object, types_.size(expr->getType()));
  });
}

Place Lifter::place(const Expr* expr) {
  return at(expr->getExprLoc(), [&] {
    if (!expr->isPRValue()) return locate(unwrapped(expr));
    Place object = cells_.allocate("t", types_.layout(expr->getType()));
    initialise(object, expr);
    return object;
  });
}

Leaves Lifter::bound(QualType type, const Expr* expr) {
  return type->isReferenceType() ? Leaves{place(expr)} : value(expr);
}

void Lifter::discard(const Expr* expr) {
  expr->isPRValue() ? void(value(expr)) : void(place(expr));
}

Place Lifter::temporary(QualType type, const Leaves& leaves) {
  Place object = cells_.allocate("t", types_.layout(type));
  cells_.store(object, leaves);
  return object;
}

Place Lifter::pointee(const Expr* expr) {
  expr = unwrapped(expr);
  if (isa<CXXThisExpr>(expr) && frame().self) return *frame().self;
  if (const auto* address = dyn_cast<UnaryOperator>(expr);
      address != nullptr && address->getOpcode() == UO_AddrOf)
    return place(address->getSubExpr());
  const auto* const conversion = dyn_cast<CastExpr>(expr);
  if (conversion == nullptr || !conversion->getSubExpr()->isPRValue()) refuse_pointers();
  return cast_place(conversion, pointee(conversion->getSubExpr()));
}

Place Lifter::cast_place(const CastExpr* expr, Place from) {
  const auto record_of = [](QualType type) {
    return (type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl();
  };
  const CastKind kind = expr->getCastKind();
  if (kind == CK_NoOp || kind == CK_UserDefinedConversion) return from;
  if (kind != CK_DerivedToBase && kind != CK_UncheckedDerivedToBase && kind != CK_BaseToDerived) {
    throw Unliftable{"a lifted function cannot read an object as another type; use std::bit_cast"};
  }
  const CXXRecordDecl* derived =
      record_of(kind == CK_BaseToDerived ? expr->getType() : expr->getSubExpr()->getType());
  int cells = 0;
  for (const CXXBaseSpecifier* base : expr->path()) {
    cells += types_.offset(derived, record_of(base->getType()));
    derived = record_of(base->getType());
  }
  return from + (kind == CK_BaseToDerived ? -cells : cells);
}

Leaves Lifter::cast(const CastExpr* expr) {
  const Expr* const operand = expr->getSubExpr();
  if (expr->getCastKind() == CK_ToVoid) {
    discard(operand);
    return {};
  }
  const std::vector<LeafType>& layout = types_.layout(expr->getType());
  Leaves leaves = value(operand);
  switch (expr->getCastKind()) {
    case CK_LValueToRValue:
    case CK_NoOp:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion: return leaves;
    case CK_LValueToRValueBitCast: {
      if (layout.size() != 1 || leaves.size() != 1 || layout[0].type == bool_ ||
          operand->getType()->isBooleanType()) {
        throw Unliftable{
            "std::bit_cast works here only between integers and floats; use shifts to join or "
            "split them"};
      }
      return {Expression{Expression::Kind::apply,
                         Op::bitcast,
                         *layout[0].type,
                         0,
                         {std::get<Expression>(leaves[0])}}};
    }
    case CK_FloatingRealToComplex:
      leaves.emplace_back(constant(*layout[0].type, 0));
      [[fallthrough]];
    case CK_FloatingComplexToReal:
    case CK_FloatingComplexCast:
    case CK_IntegralCast:
    case CK_IntegralToBoolean:
    case CK_IntegralToFloating:
    case CK_FloatingToIntegral:
    case CK_FloatingToBoolean:
    case CK_FloatingCast:
      leaves.resize(layout.size());
      for (std::size_t k = 0; k < layout.size(); ++k)
        leaves[k] = Writer::convert(std::get<Expression>(leaves[k]), *layout[k].type);
      return leaves;
    default: refuse(expr);
  }
}

// A const that is not a constant expression, such as `std::sqrt(2.0)`, is worked out at each use.
Place Lifter::global(const VarDecl* variable) {
  const QualType type = variable->getType();
  const std::string name = "'" + variable->getNameAsString() + "'";
  if (is_std(type, "basic_ostream") || is_std(type, "basic_istream")) {
    throw Unliftable{"a lifted function cannot do I/O; return the value, and print the array"};
  }
  if (!type.getNonReferenceType().isConstant(context_)) {
    throw Unliftable{name + " is a mutable " + (variable->isStaticLocal() ? "static" : "global") +
                     "; pass it as a parameter, or make it constexpr"};
  }
  const VarDecl* definition = nullptr;
  const Expr* const initial = variable->getAnyInitializer(definition);
  if (initial == nullptr)
    throw Unliftable{"the value of " + name + " is not visible here; define it in this header"};
  if (const auto found = constants_.find(definition); found != constants_.end())
    return found->second;
  const APValue* const known = type->isReferenceType() ? nullptr : definition->evaluateValue();
  if (known == nullptr && variable->isLocalVarDecl())
    throw Unliftable{name +
                     " would keep the value of its first call; make it constexpr, or not static"};
  if (known == nullptr) return place(initial);
  Leaves leaves;
  types_.flatten(*known, definition->getType(), leaves);
  return constants_[definition] = cells_.adopt(leaves);
}

Place Lifter::named(const ValueDecl* declaration) {
  if (const auto found = frame().variables.find(declaration); found != frame().variables.end())
    return found->second;
  if (const auto* binding = dyn_cast<BindingDecl>(declaration)) return place(binding->getBinding());
  if (const auto* variable = dyn_cast<VarDecl>(declaration)) return global(variable);
  const auto* const argument = dyn_cast<TemplateParamObjectDecl>(declaration);
  if (argument == nullptr)
    throw Unliftable{
        "a lifted function cannot use a function as a value; call it, or pass a lambda"};
  Leaves leaves;
  types_.flatten(argument->getValue(), argument->getType(), leaves);
  return cells_.adopt(leaves);
}

Place Lifter::member(const Place& object, const FieldDecl* field) {
  const Place cell = object + types_.offset(field);
  const bool refers = field->getType()->isReferenceType() || field->getType()->isPointerType();
  return refers ? std::get<Place>(cells_.load(cell, 1)[0]) : cell;
}

Lifter::Elements Lifter::elements_of(const Expr* expr) {
  const Expr* inner = unwrapped(expr);
  if (const auto* made = dyn_cast<MaterializeTemporaryExpr>(inner))
    inner = unwrapped(made->getSubExpr()->IgnoreImpCasts());
  if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(inner))
    return elements_of(list->getSubExpr());
  QualType type = expr->getType();
  if (types_.table(type)) {
    const auto* const record =
        llvm::cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
    return {place(expr), record->getTemplateArgs()[0].getAsType(), std::nullopt, name_of(expr)};
  }
  if (is_std(type, "array")) type = type->getAsCXXRecordDecl()->field_begin()->getType();
  if (type->isPointerType()) refuse_pointers();
  const ConstantArrayType* const array = context_.getAsConstantArrayType(type);
  if (array == nullptr)
    throw Unliftable{
        "this is not an array, a std::array or a table, with at least one element; use one of "
        "those"};
  return {place(expr), array->getElementType(), array->getSExtSize(), name_of(expr)};
}

Place Lifter::element(const Elements& array, std::vector<Expression> indices) {
  const int size = types_.size(array.element);
  if (array.count)
    return cells_.element(array.place, writer_.checked(indices[0], *array.count, array.name),
                          *array.count, size);
  const int table = std::get<TableName>(cells_.load(array.place, 1)[0]).number;
  if (size > 1)
    std::ranges::transform(indices, indices.begin(),
                           [&](const Expression& index) { return writer_.pinned(index); });
  Leaves parts;
  for (int part = 0; part < size; ++part) parts.emplace_back(writer_.load(table + part, indices));
  return cells_.adopt(parts);
}

Leaves Lifter::compute(const Expr* expr) {
  if (const auto* conversion = dyn_cast<CastExpr>(expr)) return cast(conversion);
  if (const auto* operation = dyn_cast<BinaryOperator>(expr)) return binary(operation);
  if (const auto* operation = dyn_cast<UnaryOperator>(expr)) return unary(operation);
  if (const auto* choice = dyn_cast<ConditionalOperator>(expr)) return conditional(choice);
  if (const auto* invocation = dyn_cast<CallExpr>(expr)) return call(invocation);
  if (isa<CXXConstructExpr, InitListExpr, CXXParenListInitExpr, ArrayInitLoopExpr>(expr))
    return cells_.load(place(expr), types_.size(expr->getType()));
  if (const auto* lambda = dyn_cast<LambdaExpr>(expr)) return closure(lambda);
  if (isa<ArrayInitIndexExpr>(expr)) return {constant(uint64, copied_element_)};
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(expr))
    return types_.zeros(expr->getType());
  refuse(expr);
}

Place Lifter::locate(const Expr* expr) {
  if (const auto found = placeholders_.find(expr); found != placeholders_.end())
    return found->second;
  if (const auto* name = dyn_cast<DeclRefExpr>(expr)) return named(name->getDecl());
  if (const auto* conversion = dyn_cast<CastExpr>(expr))
    return cast_place(conversion, place(conversion->getSubExpr()));
  if (const auto* made = dyn_cast<MaterializeTemporaryExpr>(expr)) return place(made->getSubExpr());
  if (const auto* invocation = dyn_cast<CallExpr>(expr))
    return std::get<Place>(call(invocation).at(0));
  if (const auto* choice = dyn_cast<ConditionalOperator>(expr))
    return std::get<Place>(conditional(choice)[0]);
  if (const auto* access = dyn_cast<MemberExpr>(expr)) {
    const auto* const field = dyn_cast<FieldDecl>(access->getMemberDecl());
    if (field == nullptr) return named(access->getMemberDecl());
    return member(access->isArrow() ? pointee(access->getBase()) : place(access->getBase()), field);
  }
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(expr)) {
    const Elements array = elements_of(subscript->getBase()->IgnoreImpCasts());
    return element(array, {scalar(subscript->getIdx())});
  }
  if (const auto* operation = dyn_cast<BinaryOperator>(expr)) {
    if (operation->isAssignmentOp()) return assignment(operation);
    if (!operation->isCommaOp()) refuse_pointers();
    discard(operation->getLHS());
    return place(operation->getRHS());
  }
  const auto* const operation = dyn_cast<UnaryOperator>(expr);
  if (operation == nullptr) refuse(expr);
  if (operation->isIncrementDecrementOp()) return step(operation, nullptr);
  if (operation->getOpcode() == UO_Deref) return pointee(operation->getSubExpr());
  return place(operation->getSubExpr()) + (operation->getOpcode() == UO_Imag ? 1 : 0);
}

}  // namespace ingot::lift
