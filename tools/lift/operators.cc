// The built-in operators. Clang has already made their conversions explicit.
#include "jit/support/types.h"
#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

Op op_for(BinaryOperatorKind op, DType type) {
  switch (op) {
    case BO_Add: return Op::add;
    case BO_Sub: return Op::subtract;
    case BO_Mul: return Op::multiply;
    case BO_Div: return jit::is_float(type) ? Op::divide : Op::quotient;
    case BO_Rem: return Op::modulo;
    case BO_Shl: return Op::bitwise_left_shift;
    case BO_Shr: return Op::bitwise_right_shift;
    case BO_And: return Op::bitwise_and;
    case BO_Or: return Op::bitwise_or;
    case BO_Xor: return Op::bitwise_xor;
    case BO_LT: return Op::less;
    case BO_LE: return Op::less_equal;
    case BO_GT: return Op::greater;
    case BO_GE: return Op::greater_equal;
    case BO_EQ: return Op::equal;
    case BO_NE: return Op::not_equal;
    default: refuse_pointers();
  }
}

const Expression& number(const Leaf& leaf) { return std::get<Expression>(leaf); }

Leaves converted(Leaves leaves, DType type) {
  for (Leaf& leaf : leaves) leaf = Writer::convert(number(leaf), type);
  return leaves;
}

}  // namespace

Place Lifter::step(const UnaryOperator* expr, Leaves* before) {
  const DType type = types_.scalar(expr->getType());
  Place object = place(expr->getSubExpr());
  Leaves old = cells_.load(object, 1);
  if (before != nullptr) {
    cells_.pin(old);
    *before = old;
  }
  const Expression one = Writer::convert(constant(int32, 1), type);
  cells_.store(object, {writer_.apply(expr->isIncrementOp() ? Op::add : Op::subtract,
                                      {number(old[0]), one})});
  return object;
}

Leaves Lifter::unary(const UnaryOperator* expr) {
  Leaves leaves;
  if (expr->isIncrementDecrementOp()) {
    step(expr, &leaves);
    return leaves;
  }
  const UnaryOperatorKind kind = expr->getOpcode();
  if (kind == UO_AddrOf) refuse_pointers();
  leaves = value(expr->getSubExpr());
  if (kind == UO_Real || kind == UO_Imag) return {leaves.at(kind == UO_Imag ? 1 : 0)};
  if (kind == UO_Plus) return leaves;
  const Op op = kind == UO_Minus ? Op::negative
                : kind == UO_Not ? Op::bitwise_invert
                                 : Op::logical_not;
  for (Leaf& leaf : leaves) leaf = writer_.apply(op, {number(leaf)});
  return leaves;
}

Expression Lifter::real_arithmetic(BinaryOperatorKind op, const Expression& a, Expression b) {
  if (op == BO_Cmp) {
    // As libstdc++ holds an ordering.
    const auto either = [&](Op test, int then, const Expression& otherwise) {
      return writer_.apply(Op::select,
                           {writer_.apply(test, {a, b}), constant(int8, then), otherwise});
    };
    return either(Op::less, -1, either(Op::greater, 1, either(Op::equal, 0, constant(int8, 2))));
  }
  // A count that is too large must stay so in a narrower type.
  if (jit::bytes_of(b.type) > jit::bytes_of(a.type)) {
    b = writer_.apply(Op::minimum, {Writer::convert(b, uint64), constant(uint64, 64)});
  }
  return writer_.apply(op_for(op, a.type), {a, Writer::convert(b, a.type)});
}

Leaves Lifter::arithmetic(BinaryOperatorKind op, Leaves a, Leaves b) {
  if (a.size() == 1 && b.size() == 1) return {real_arithmetic(op, number(a[0]), number(b[0]))};
  const DType type = number(a[0]).type;
  cells_.pin(a);
  cells_.pin(b);
  if (op == BO_Mul && a.size() == 1) std::swap(a, b);
  const auto part = [&](int first, int second) {
    return real_arithmetic(op, number(a[first]), number(b[second]));
  };
  if (b.size() == 1 && (op == BO_Mul || op == BO_Div)) return {part(0, 0), part(1, 0)};
  if (b.size() == 1 && (op == BO_Add || op == BO_Sub)) return {part(0, 0), a[1]};
  a.resize(2, constant(type, 0));
  b.resize(2, constant(type, 0));
  if (op == BO_Add || op == BO_Sub) return {part(0, 0), part(1, 1)};
  if (op == BO_EQ || op == BO_NE)
    return {
        writer_.apply(op == BO_EQ ? Op::logical_and : Op::logical_or, {part(0, 0), part(1, 1)})};
  return call_own(own_function(op == BO_Mul ? "multiply" : "divide", type), {a, b});
}

Leaves Lifter::binary(const BinaryOperator* expr) {
  const Expr* const right = expr->getRHS();
  if (expr->isCommaOp()) {
    discard(expr->getLHS());
    return value(right);
  }
  Leaves left = value(expr->getLHS());
  if (!expr->isLogicalOp()) {
    if (right->HasSideEffects(context_)) cells_.pin(left);
    return arithmetic(expr->getOpcode(), std::move(left), value(right));
  }
  const bool is_and = expr->getOpcode() == BO_LAnd;
  const Expression& first = number(left[0]);
  if (is_constant(first)) return (first.number != 0) == is_and ? value(right) : left;
  const Expression result = writer_.variable(is_and ? "both" : "either", bool_);
  writer_.assign(result, first);
  writer_.branch(is_and ? result : writer_.apply(Op::logical_not, {result}),
                 [&] { writer_.assign(result, scalar(right)); });
  return {result};
}

// The right side comes first, as in C++17.
Place Lifter::assignment(const BinaryOperator* expr) {
  Leaves given = value(expr->getRHS());
  if (expr->getLHS()->HasSideEffects(context_)) cells_.pin(given);
  Place object = place(expr->getLHS());
  if (const auto* compound = dyn_cast<CompoundAssignOperator>(expr)) {
    const std::vector<LeafType>& layout = types_.layout(expr->getType());
    const Leaves old = converted(cells_.load(object, layout.size()),
                                 *types_.layout(compound->getComputationLHSType())[0].type);
    given = converted(
        arithmetic(BinaryOperator::getOpForCompoundAssignment(expr->getOpcode()), old, given),
        *layout[0].type);
  }
  cells_.store(object, std::move(given));
  return object;
}

Leaves Lifter::conditional(const ConditionalOperator* expr) {
  const Expression test = scalar(expr->getCond());
  const bool is_place = expr->isGLValue();
  Place result = is_place ? Place{{}, writer_.variable("which", int32)}
                          : cells_.allocate("chosen", types_.layout(expr->getType()));
  const auto take = [&](const Expr* arm) {
    is_place ? cells_.add_choice(result, place(arm)) : cells_.store(result, value(arm));
  };
  writer_.branch(test, [&] { take(expr->getTrueExpr()); }, [&] { take(expr->getFalseExpr()); });
  return is_place ? Leaves{result} : cells_.load(result, types_.size(expr->getType()));
}

}  // namespace ingot::lift
