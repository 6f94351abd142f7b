// Expressions, from the loosest construct to the tightest.
#include <algorithm>

#include "dsl/dynamic/literal.h"
#include "dsl/dynamic/spelling.h"
#include "dsl/text/builtins.h"
#include "dsl/text/parser.h"

namespace ingot::text {
namespace {

const Attribute* find_attribute(std::string_view name) {
  const auto found = std::ranges::find(attributes(), name, &Attribute::name);
  return found == attributes().end() ? nullptr : &*found;
}

bool is_python_module(std::string_view name) {
  constexpr std::string_view modules[] = {"np",    "numpy", "jnp", "xp",
                                          "torch", "math",  "ig",  "ingot"};
  return std::ranges::find(modules, name) != std::end(modules);
}

/// Negating it cannot fail, so it may be done before knowing whether the code runs.
bool has_negative(const Value& value) {
  return value.is_number() && value.integer().value_or(0) <= Wide{1} << 63;
}

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

}  // namespace

template <class Compute>
Place Parser::fold(Position position, Compute compute) {
  try {
    return code_.constant(compute(), position);
  } catch (...) {
    source_.rethrow_at(position);
  }
}

bool Parser::at_expression() const {
  const TokenKind kind = peek().kind;
  return kind == TokenKind::name || kind == TokenKind::number || kind == TokenKind::string ||
         at("(") || at("[") || at("...") || at("not") || at("None") || at("True") || at("False") ||
         find_prefix(peek().text) != nullptr;
}

Place Parser::expression_list() {
  const Position position = peek().position;
  Places items = {expression()};
  if (!at(",")) return items[0];
  while (accept(",") && at_expression()) items.push_back(expression());
  return sequence(Opcode::tuple, position, items);
}

/// In `a if condition else b`, the code for `a` is written first and then moved behind the test.
Place Parser::expression() {
  const Nested nested(*this);
  const std::size_t start = code_.here();
  const Place first = logic(Test::logical_or);
  if (!at("if")) return first;

  const Position position = advance().position;
  const Place result = code_.hold(first);
  const std::size_t test = code_.emit({Opcode::jump}, {}) + 1;
  code_.emit({.opcode = Opcode::jump_unless, .position = position, .test = Test::if_else},
             {logic(Test::logical_or)});
  code_.hoist(start, test);
  const std::size_t otherwise = code_.here();
  code_.aim(otherwise - (test - start) - 1, otherwise);
  expect("else");
  code_.move(result, expression());
  code_.aim(otherwise - 1, code_.here());
  return result;
}

Place Parser::logic(Test test) {
  const bool is_or = test == Test::logical_or;
  const std::string_view word = is_or ? "or" : "and";
  const auto operand = [&] { return is_or ? logic(Test::logical_and) : inversion(); };
  const Place first = operand();
  if (!at(word)) return first;

  const Place result = code_.hold(first);
  const Opcode decided = is_or ? Opcode::jump_if : Opcode::jump_unless;
  std::vector<std::size_t> exits;
  while (at(word)) {
    const Position position = advance().position;
    exits.push_back(
        code_.emit({.opcode = decided, .position = position, .test = test}, {result.borrowed()}));
    code_.move(result, operand());
  }
  for (const std::size_t exit : exits) code_.aim(exit, code_.here());
  return result;
}

Place Parser::inversion() {
  if (!at("not")) return comparison();
  const Nested nested(*this);
  const Position position = advance().position;
  return code_.compute({Opcode::logical_not, position}, {inversion()});
}

const Operator* Parser::accept_comparison() {
  const bool two_words = (at("not") && peek(1).text == "in") || (at("is") && peek(1).text == "not");
  const Operator* found = find_infix(!two_words ? peek().text : at("is") ? "is not" : "not in");
  if (found == nullptr || found->precedence != Precedence::comparison) return nullptr;
  next_ += two_words ? 2 : 1;
  return found;
}

/// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
Place Parser::comparison() {
  Place left = infix(Precedence::bitwise_or);
  Position position = peek().position;
  const Operator* operation = accept_comparison();
  if (operation == nullptr) return left;

  const Place result = code_.temporary(position);
  std::vector<std::size_t> exits;
  while (operation != nullptr) {
    const Place right = infix(Precedence::bitwise_or);
    code_.emit({.opcode = Opcode::infix,
                .position = position,
                .result = result.index,
                .operation = operation},
               {left, right.borrowed()});
    left = right;
    position = peek().position;
    operation = accept_comparison();
    if (operation == nullptr) break;
    exits.push_back(
        code_.emit({.opcode = Opcode::jump_unless, .position = position, .test = Test::chain},
                   {result.borrowed()}));
  }
  code_.release(left);
  for (const std::size_t exit : exits) code_.aim(exit, code_.here());
  return result;
}

Place Parser::infix(Precedence loosest) {
  Place left = prefix();
  for (;;) {
    const Operator* operation = find_infix(peek().text);
    if (operation == nullptr || operation->precedence < loosest) return left;
    const Position position = advance().position;
    const Place right = infix(tighter(operation->precedence));
    left = code_.compute({.opcode = Opcode::infix, .position = position, .operation = operation},
                         {left, right});
  }
}

/// `**` binds tighter than a sign on its left and looser than one on its right.
Place Parser::prefix() {
  if (const Operator* operation = find_prefix(peek().text)) {
    const Nested nested(*this);
    const Position position = advance().position;
    const Place x = prefix();
    if (x.constant && operation->op == jit::Op::negative && has_negative(code_.constant_at(x))) {
      return code_.constant(apply_prefix(*operation, code_.constant_at(x)), position);
    }
    return code_.compute({.opcode = Opcode::prefix, .position = position, .operation = operation},
                         {x});
  }
  const Place base = postfix();
  if (!at("**")) return base;
  const Nested nested(*this);
  const Position position = advance().position;
  return code_.compute(
      {.opcode = Opcode::infix, .position = position, .operation = find_infix("**")},
      {base, prefix()});
}

Place Parser::postfix() {
  std::string_view base_name = peek().kind == TokenKind::name ? peek().text : "";
  for (Place value = atom();; base_name = {}) {
    const Position position = peek().position;
    if (at("(")) {
      value = call(value);
    } else if (at("[")) {
      Places operands = {value};
      subscript_entries(operands);
      value = code_.compute({Opcode::subscript, position}, operands);
    } else if (accept(".")) {
      value = attribute(value, base_name);
    } else {
      return value;
    }
  }
}

Place Parser::call(const Place& function) {
  advance();
  Places operands = {function};
  while (!accept(")")) {
    std::string_view keyword;
    if (peek().kind == TokenKind::name && peek(1).text == "=") {
      keyword = advance().text;
      advance();
    } else if (!operands.back().keyword.empty()) {
      source_.refuse(peek().position, "a positional argument cannot follow a keyword argument");
    }
    operands.emplace_back(expression()).keyword = keyword;
    if (!at(")") && !accept(",")) expected("',' or ')'");
  }
  return code_.compute({Opcode::call, function.position}, operands);
}

void Parser::subscript_entries(Places& operands) {
  const auto part = [&] {
    return at_expression() ? expression() : code_.constant(None{}, peek().position);
  };
  const Position position = advance().position;
  const std::size_t first = operands.size();
  bool comma = false;
  do {
    operands.push_back(at(":") ? part() : expression());
    if (accept(":")) {
      operands.back().slice = true;
      operands.push_back(part());
      operands.push_back(accept(":") ? part() : code_.constant(None{}, peek().position));
    }
    comma = accept(",");
    if (!comma && !at("]")) expected("',' or ']'");
  } while (!accept("]"));
  // `x[t,]` has the one entry `t`, whereas the entries of `x[t]` are the items of a tuple `t`.
  if (comma && operands.size() == first + 1)
    operands.back() = sequence(Opcode::tuple, position, {operands.back()});
}

Place Parser::attribute(const Place& base, std::string_view base_name) {
  const auto& [kind, position, text] = peek();
  if (!accept(TokenKind::name)) expected("an attribute such as 'shape'");
  const Attribute* found = find_attribute(text);
  if (found != nullptr && !at("(")) {
    return code_.compute({.opcode = Opcode::attribute, .position = position, .attribute = found},
                         {base});
  }
  if (is_python_module(base_name)) {
    source_.refuse(base.position, "names need no prefix; write {} for {}.{}", text, base_name,
                   text);
  }
  if (found != nullptr) source_.refuse(position, "'.{}' is an attribute and takes no call", text);
  if (at("(")) {
    source_.refuse(position, "arrays have no methods; write {}({}{})", text,
                   base_name.empty() ? "x" : base_name, peek(1).text == ")" ? "" : ", ...");
  }
  Speller speller(text);
  for (const Attribute& known : attributes()) speller.consider(known.name);
  source_.refuse(position, "unknown attribute '{}'{}", text, speller.suggestion());
}

Place Parser::atom() {
  const Token& token = peek();
  const Position position = token.position;
  if (token.kind == TokenKind::name) return name();
  if (at("(")) return bracketed(")");
  if (at("[")) return bracketed("]");
  if (accept(TokenKind::number)) return fold(position, [&] { return parse_number(token.text); });
  if (accept(TokenKind::string)) {
    return fold(position, [&] { return code_.keep(parse_string(token.text)); });
  }
  if (accept("True") || accept("False")) return code_.constant(token.text == "True", position);
  if (accept("None")) return code_.constant(None{}, position);
  if (accept("...")) return code_.constant(Ellipsis{}, position);
  expected("an expression");
}

/// `linalg.solve` is one name, so that it too is resolved before the program runs.
Place Parser::name() {
  const Token& token = advance();
  if (!is_module(token.text) || !at(".") || peek(1).kind != TokenKind::name ||
      find_attribute(peek(1).text) != nullptr) {
    return code_.variable(token.text, token.position);
  }
  advance();
  return code_.variable(code_.keep(fmt::format("{}.{}", token.text, advance().text)),
                        token.position);
}

Place Parser::bracketed(std::string_view closing) {
  const Position position = advance().position;
  Places items;
  while (!accept(closing)) {
    items.push_back(expression());
    if (items.size() == 1 && accept(")")) return items[0];
    if (!at(closing) && !accept(",")) expected(fmt::format("',' or '{}'", closing));
  }
  return sequence(closing == ")" ? Opcode::tuple : Opcode::list, position, items);
}

/// A sequence of constants, such as a shape, is made once.
Place Parser::sequence(Opcode opcode, Position position, const Places& items) {
  if (!std::ranges::all_of(items, &Place::constant))
    return code_.compute({opcode, position}, items);
  return fold(position, [&] {
    std::vector<Value> values;
    values.reserve(items.size());
    for (const Place& item : items) values.push_back(code_.constant_at(item));
    const auto type = opcode == Opcode::tuple ? Sequence::Type::tuple : Sequence::Type::list;
    return Sequence(type, std::move(values));
  });
}

}  // namespace ingot::text
