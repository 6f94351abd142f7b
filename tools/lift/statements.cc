// Statements, and jumps as flags.
#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

/// What follows a jump nests in a branch, but in a block of very many jumps the branches are in a
/// row.
constexpr int most_nesting = 16;

/// The `*begin` beneath a range loop's variable.
const Expr* find_element(const Stmt* stmt, const Decl* begin) {
  const Expr* operand = nullptr;
  if (const auto* builtin = dyn_cast<UnaryOperator>(stmt)) operand = builtin->getSubExpr();
  if (const auto* overloaded = dyn_cast<CXXOperatorCallExpr>(stmt)) operand = overloaded->getArg(0);
  const auto* const name =
      operand != nullptr ? dyn_cast<DeclRefExpr>(operand->IgnoreImpCasts()) : nullptr;
  if (name != nullptr && name->getDecl() == begin) return llvm::cast<Expr>(stmt);
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(stmt))
    return find_element(opaque->getSourceExpr(), begin);
  for (const Stmt* child : stmt->children()) {
    if (const Expr* found = child != nullptr ? find_element(child, begin) : nullptr) return found;
  }
  return nullptr;
}

}  // namespace

void Lifter::enter(Scope::Kind kind) {
  constexpr std::array names = {"running", "looping", "in_round", "in_switch"};
  const Expression open = writer_.variable(names[static_cast<int>(kind)], bool_);
  writer_.assign(open, truth(true));
  frame().scopes.push_back({kind, open});
}

void Lifter::jump(Scope::Kind target) {
  for (Scope& scope : llvm::reverse(frame().scopes)) {
    writer_.assign(scope.open, truth(false));
    ++scope.jumps;
    if (scope.kind == target || (target == Scope::Kind::loop && scope.kind == Scope::Kind::choice))
      return;
  }
}

void Lifter::sequence(std::span<const Stmt* const> list, int nesting) {
  const auto until_a_jump = [&] {
    for (const int jumps = frame().scopes.back().jumps;
         !list.empty() && frame().scopes.back().jumps == jumps; list = list.subspan(1)) {
      statement(list.front());
    }
  };
  until_a_jump();
  if (list.empty()) return;
  const Expression open = frame().scopes.back().open;
  if (nesting < most_nesting) return writer_.branch(open, [&] { sequence(list, nesting + 1); });
  while (!list.empty()) writer_.branch(open, until_a_jump);
}

void Lifter::declare(const VarDecl* variable) {
  const QualType type = variable->getType();
  const Expr* const initial = variable->getInit();
  if (variable->hasGlobalStorage()) return void(global(variable));
  if (type->isReferenceType()) {
    frame().variables[variable] = place(initial);
  } else if (type.isConstant(context_) && initial != nullptr && types_.size(type) > 1 &&
             variable->evaluateValue() != nullptr &&
             std::ranges::all_of(types_.layout(type),
                                 [](const LeafType& leaf) { return leaf.type.has_value(); })) {
    frame().variables[variable] = global(variable);
  } else {
    const Place object = frame().variables[variable] =
        cells_.allocate(variable->getName(), types_.layout(type));
    initial != nullptr ? initialise(object, initial) : cells_.store(object, types_.zeros(type));
  }
  if (const auto* bindings = dyn_cast<DecompositionDecl>(variable)) {
    for (const BindingDecl* binding : bindings->bindings()) {
      if (const VarDecl* holder = binding->getHoldingVar()) declare(holder);
    }
  }
}

Expression Lifter::condition(const VarDecl* variable, const Expr* test, bool again) {
  if (variable != nullptr && again && variable->getType()->isReferenceType()) {
    throw Unliftable{"a loop's condition cannot declare a reference; declare it in the body"};
  }
  if (variable != nullptr)
    again ? cells_.store(named(variable), value(variable->getInit())) : declare(variable);
  return test != nullptr ? scalar(test) : truth(true);
}

void Lifter::return_from(const ReturnStmt* stmt) {
  if (const Expr* result = stmt->getRetValue()) {
    if (frame().function->getReturnType()->isReferenceType()) {
      const Place chosen = place(result);
      cells_.add_choice(frame().result, chosen);
    } else {
      Leaves leaves = value(result);
      cells_.store(frame().result, std::move(leaves));
    }
  }
  jump(Scope::Kind::function);
}

// The condition is written twice, before the loop and at the end of its body, so that the loop's
// own condition is just a variable.
void Lifter::loop(const LoopParts& parts) {
  const Expression again = writer_.variable("again", bool_);
  writer_.assign(again, parts.tests_first ? parts.condition(false) : truth(true));
  const std::vector<Scope> outside = frame().scopes;
  jit::Block body = writer_.gather([&] {
    enter(Scope::Kind::loop);
    enter(Scope::Kind::round);
    parts.body();
    frame().scopes.pop_back();
    const Scope own = frame().scopes.back();
    frame().scopes.pop_back();
    if (own.jumps > 0) writer_.assign(again, truth(false));
    writer_.branch(own.jumps > 0 ? own.open : truth(true), [&] {
      parts.step();
      writer_.assign(again, parts.condition(parts.tests_first));
    });
  });
  // Each round starts with every flag set. Saying so lets the compiler see it.
  for (std::size_t k = 0; k < outside.size(); ++k) {
    if (frame().scopes[k].jumps == outside[k].jumps) continue;
    body.insert(body.begin(),
                {.value = truth(true), .variable = static_cast<int>(outside[k].open.number)});
  }
  writer_.loop(again, std::move(body));
}

void Lifter::range_loop(const CXXForRangeStmt* stmt) {
  statement(stmt->getInit());
  const Elements range = elements_of(stmt->getRangeInit());
  const Expression end = range.count ? constant(int32, *range.count) : extent_of(range, 0);
  const Expression position = writer_.variable("position", end.type);
  writer_.assign(position, constant(end.type, 0));
  const Expr* const current =
      find_element(stmt->getLoopVariable()->getInit(), stmt->getBeginStmt()->getSingleDecl());
  loop({.condition = [&](bool) { return writer_.apply(Op::less, {position, end}); },
        .body =
            [&] {
              placeholders_[current] = range.count
                                           ? cells_.element(range.place, position, *range.count,
                                                            types_.size(range.element))
                                           : element(range, {position});
              declare(stmt->getLoopVariable());
              statement(stmt->getBody());
            },
        .step =
            [&] {
              writer_.assign(position, writer_.apply(Op::add, {position, constant(end.type, 1)}));
            }});
}

Expression Lifter::matches(const SwitchCase* label, const SwitchStmt* stmt,
                           const Expression& value) {
  if (const auto* one = dyn_cast<CaseStmt>(label)) {
    const auto limit = [&](Op op, const Expr* end) {
      return writer_.apply(op, {value, Writer::convert(scalar(end), value.type)});
    };
    if (one->getRHS() == nullptr) return limit(Op::equal, one->getLHS());
    return writer_.apply(Op::logical_and, {limit(Op::greater_equal, one->getLHS()),
                                           limit(Op::less_equal, one->getRHS())});
  }
  Expression any = truth(false);
  for (const SwitchCase* other = stmt->getSwitchCaseList(); other != nullptr;
       other = other->getNextSwitchCase()) {
    if (other != label) any = writer_.apply(Op::logical_or, {any, matches(other, stmt, value)});
  }
  return writer_.apply(Op::logical_not, {any});
}

void Lifter::choice(const SwitchStmt* stmt) {
  statement(stmt->getInit());
  const Expression value =
      writer_.pinned(condition(stmt->getConditionVariable(), stmt->getCond(), false));
  const auto* const block = dyn_cast<CompoundStmt>(stmt->getBody());
  std::vector<const Stmt*> list = {stmt->getBody()};
  if (block != nullptr) list.assign(block->body_begin(), block->body_end());

  const Expression entered = writer_.variable("matched", bool_);
  writer_.assign(entered, truth(false));
  enter(Scope::Kind::choice);
  for (auto next = list.begin(); next != list.end();) {
    while (const auto* label = dyn_cast<SwitchCase>(*next)) {
      writer_.assign(entered,
                     writer_.apply(Op::logical_or, {entered, matches(label, stmt, value)}));
      *next = label->getSubStmt();
    }
    const auto first =
        std::exchange(next, std::find_if(next + 1, list.end(), llvm::IsaPred<SwitchCase>));
    writer_.branch(writer_.apply(Op::logical_and, {entered, frame().scopes.back().open}),
                   [&] { sequence({first, next}); });
  }
  frame().scopes.pop_back();
}

void Lifter::dispatch(const Stmt* stmt) {
  if (const auto* expr = dyn_cast<Expr>(stmt)) return discard(expr);
  if (const auto* block = dyn_cast<CompoundStmt>(stmt))
    return sequence({block->body_begin(), block->body_end()});
  if (const auto* declarations = dyn_cast<DeclStmt>(stmt)) {
    for (const Decl* each : declarations->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(each))
        at(variable->getLocation(), [&] { declare(variable); });
    }
    return;
  }
  if (const auto* branch = dyn_cast<IfStmt>(stmt)) {
    statement(branch->getInit());
    return writer_.branch(
        condition(branch->getConditionVariable(), branch->getCond(), false),
        [&] { statement(branch->getThen()); }, [&] { statement(branch->getElse()); });
  }
  if (const auto* counted = dyn_cast<ForStmt>(stmt)) {
    statement(counted->getInit());
    return loop({[&](bool again) {
                   return condition(counted->getConditionVariable(), counted->getCond(), again);
                 },
                 [&] { statement(counted->getBody()); }, [&] { statement(counted->getInc()); }});
  }
  if (const auto* tested = dyn_cast<WhileStmt>(stmt)) {
    return loop({[&](bool again) {
                   return condition(tested->getConditionVariable(), tested->getCond(), again);
                 },
                 [&] { statement(tested->getBody()); }});
  }
  if (const auto* once = dyn_cast<DoStmt>(stmt)) {
    return loop({.condition = [&](bool) { return scalar(once->getCond()); },
                 .body = [&] { statement(once->getBody()); },
                 .tests_first = false});
  }
  if (const auto* ranged = dyn_cast<CXXForRangeStmt>(stmt)) return range_loop(ranged);
  if (const auto* cases = dyn_cast<SwitchStmt>(stmt)) return choice(cases);
  if (const auto* leaving = dyn_cast<ReturnStmt>(stmt)) return return_from(leaving);
  if (const auto* marked = dyn_cast<AttributedStmt>(stmt)) return statement(marked->getSubStmt());
  if (const auto* labelled = dyn_cast<LabelStmt>(stmt)) return statement(labelled->getSubStmt());
  if (isa<BreakStmt>(stmt)) return jump(Scope::Kind::loop);
  if (isa<ContinueStmt>(stmt)) return jump(Scope::Kind::round);
  if (isa<NullStmt>(stmt)) return;
  if (isa<GotoStmt, IndirectGotoStmt>(stmt))
    throw Unliftable{
        "a lifted function cannot use goto; use a loop with break, continue or return"};
  if (isa<SwitchCase>(stmt))
    throw Unliftable{"this label jumps into a nested statement; put it directly in its switch"};
  if (isa<CXXTryStmt>(stmt))
    throw Unliftable{"a lifted function cannot use exceptions; return a flag or a NaN"};
  throw Unliftable{
      "a lifted function cannot hold this kind of statement; use plain C++ expressions, branches "
      "and loops"};
}

void Lifter::statement(const Stmt* stmt) {
  if (stmt != nullptr) at(stmt->getBeginLoc(), [&] { dispatch(stmt); });
}

}  // namespace ingot::lift
