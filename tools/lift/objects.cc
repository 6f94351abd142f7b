// How objects come to be: braces, constructors, copies and closures.
#include "tools/lift/lifter.h"

namespace ingot::lift {

using namespace clang;

void Lifter::initialise(const Place& object, const Expr* expr) {
  at(expr->getExprLoc(), [&] {
    if (!expr->isPRValue()) return cells_.store(object, {place(expr)});
    if (folded(expr) || !build(object, unwrapped(expr))) cells_.store(object, value(expr));
  });
}

bool Lifter::build(const Place& object, const Expr* expr) {
  const auto* const conversion = dyn_cast<CastExpr>(expr);
  if (conversion != nullptr && conversion->getSubExpr()->isPRValue() &&
      llvm::is_contained({CK_NoOp, CK_ConstructorConversion}, conversion->getCastKind())) {
    initialise(object, conversion->getSubExpr());
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(expr)) {
    construct(object, construction);
  } else if (const auto* list = dyn_cast<InitListExpr>(expr)) {
    braced(object, list->getType(), list->inits(), list->getArrayFiller());
  } else if (const auto* round = dyn_cast<CXXParenListInitExpr>(expr)) {
    braced(object, round->getType(), const_cast<CXXParenListInitExpr*>(round)->getInitExprs(),
           round->getArrayFiller());
  } else if (const auto* copy = dyn_cast<ArrayInitLoopExpr>(expr)) {
    copy_elements(object, copy);
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(expr)) {
    std::vector<Place> forwarded;
    for (const ParmVarDecl* parameter : frame().function->parameters())
      forwarded.push_back(named(parameter));
    inline_call(definition_of(inherited->getConstructor()), object, forwarded);
  } else {
    return false;
  }
  return true;
}

void Lifter::braced(const Place& object, QualType type, ArrayRef<Expr*> initialisers,
                    const Expr* filler) {
  if (initialisers.empty() && filler == nullptr) return cells_.store(object, types_.zeros(type));
  int cell = 0;
  const auto add = [&](const Expr* initial) {
    std::optional<Place> outer = frame().self;
    if (isa<CXXDefaultInitExpr>(initial)) frame().self = object;
    initialise(object + cell, initial);
    frame().self = std::move(outer);
    cell += initial->isPRValue() ? types_.size(initial->getType()) : 1;
  };
  for (const Expr* initial : initialisers) add(initial);
  while (filler != nullptr && cell < types_.size(type)) add(filler);
}

void Lifter::construct(const Place& object, const CXXConstructExpr* expr) {
  const CXXConstructorDecl* const constructor = expr->getConstructor();
  const QualType type = expr->getType();
  const QualType one = context_.getBaseElementType(type);
  const std::vector<LeafType>& layout = types_.layout(type);
  if (constructor->isTrivial() && constructor->isCopyOrMoveConstructor())
    return cells_.store(object, value(expr->getArg(0)));
  if (types_.table(one))
    throw Unliftable{
        "a table must be a parameter of the marked function; pass an array by reference"};
  if (constructor->isTrivial()) return cells_.store(object, types_.zeros(type));

  const FunctionDecl* const definition = definition_of(constructor);
  for (int cell = 0; cell < std::ssize(layout); ++cell) {
    if (layout[cell].type) cells_.store(object + cell, {constant(*layout[cell].type, 0)});
  }
  for (int cell = 0; cell < std::max(types_.size(type), 1); cell += std::max(types_.size(one), 1)) {
    inline_call(definition, object + cell, pass(definition, {expr->getArgs(), expr->getNumArgs()}));
  }
}

void Lifter::copy_elements(const Place& object, const ArrayInitLoopExpr* expr) {
  placeholders_[expr->getCommonExpr()] = place(expr->getCommonExpr()->getSourceExpr());
  const int size = types_.size(expr->getSubExpr()->getType());
  for (int k = 0; expr->getArraySize().sgt(k); ++k) {
    copied_element_ = k;
    initialise(object + k * size, expr->getSubExpr());
  }
}

void Lifter::initialise_members(const CXXConstructorDecl* constructor) {
  for (const CXXCtorInitializer* initialiser : constructor->inits()) {
    const FieldDecl* const field = initialiser->getAnyMember();
    if (initialiser->isIndirectMemberInitializer())
      throw Unliftable{"a lifted function cannot use an anonymous struct; name it"};
    int offset = field != nullptr ? types_.offset(field) : 0;
    if (initialiser->isBaseInitializer())
      offset = types_.offset(constructor->getParent(),
                             initialiser->getBaseClass()->getAsCXXRecordDecl());
    initialise(*frame().self + offset, initialiser->getInit());
  }
}

Leaves Lifter::closure(const LambdaExpr* expr) {
  Leaves leaves;
  for (const auto [field, initial] :
       llvm::zip(expr->getLambdaClass()->fields(), expr->capture_inits())) {
    Leaves part = field->getType()->isPointerType() ? Leaves{pointee(initial)}
                                                    : bound(field->getType(), initial);
    cells_.pin(part);
    std::ranges::move(part, std::back_inserter(leaves));
  }
  return leaves;
}

}  // namespace ingot::lift
