// Blocks, loops and assignments. Python evaluates an assignment's value before its targets, so the
// parser reads them in that order too.
#include <algorithm>

#include "dsl/text/parser.h"

namespace ingot::text {
namespace {

/// The operator of a symbol such as "+=", or null.
const Operator* augmented_operator(const Token& token) {
  if (token.kind != TokenKind::symbol || !token.text.ends_with('=')) return nullptr;
  const Operator* infix = find_infix(token.text.substr(0, token.text.size() - 1));
  return infix != nullptr && infix->precedence != Precedence::comparison ? infix : nullptr;
}

}  // namespace

void Parser::program() {
  if (peek().kind == TokenKind::end) source_.refuse(0, "the program is empty");
  while (peek().kind != TokenKind::end) statement();
  if (!finished_) {
    source_.refuse(peek().position,
                   "the program has no result; end it with an expression outside any block");
  }
}

void Parser::statement() {
  if (at("for")) {
    for_loop();
  } else if (at("while")) {
    while_loop();
  } else if (at("if")) {
    if_chain();
  } else {
    simple_statements();
  }
}

void Parser::block() {
  const Nested nested(*this);
  expect(":");
  if (!accept(TokenKind::newline)) {
    simple_statements();
    return;
  }
  if (!accept(TokenKind::indent)) source_.refuse(peek().position, "expected an indented block");
  while (!accept(TokenKind::dedent)) statement();
}

void Parser::for_loop() {
  advance();
  const std::size_t targets = next_;
  const std::vector<std::size_t> header = outer_tokens();
  const auto in = std::ranges::find_if(header, [&](auto k) { return tokens_[k].text == "in"; });
  if (in == header.end()) source_.refuse(peek().position, "expected 'for name in range(n):'");

  next_ = *in + 1;
  const Position position = peek().position;
  const Place iterable = code_.hold(expression_list());
  const Place counter = code_.hold(code_.constant(Whole(0), position));
  const std::size_t body = next_;
  const std::size_t head = code_.here();
  next_ = targets;
  assign_targets(code_.compute({Opcode::next, position}, {iterable.borrowed(), counter.borrowed()}),
                 *in);
  next_ = body;
  block();
  code_.aim(code_.emit({Opcode::jump}, {}), head);
  code_.aim(head, code_.here());
  code_.release(iterable);
  code_.release(counter);
}

void Parser::while_loop() {
  const Position position = advance().position;
  const std::size_t head = code_.emit({Opcode::enter_while, position}, {});
  const std::size_t test = code_.emit(
      {.opcode = Opcode::jump_unless, .position = position, .statement = Statement::while_},
      {expression()});
  block();
  code_.aim(code_.emit({Opcode::jump}, {}), head);
  code_.aim(test, code_.here());
}

void Parser::if_chain() {
  std::vector<std::size_t> exits;
  do {
    const Position position = advance().position;
    const std::size_t skip = code_.emit(
        {.opcode = Opcode::jump_unless, .position = position, .statement = Statement::if_},
        {expression()});
    block();
    exits.push_back(code_.emit({Opcode::jump}, {}));
    code_.aim(skip, code_.here());
  } while (at("elif"));
  if (accept("else")) block();
  for (const std::size_t exit : exits) code_.aim(exit, code_.here());
}

void Parser::simple_statements() {
  do {
    simple_statement();
  } while (accept(";") && peek().kind != TokenKind::newline);
  if (!accept(TokenKind::newline)) expected("an operator or the end of the line");
}

void Parser::simple_statement() {
  if (accept("pass")) return;
  if (!at_expression()) expected("a statement");
  std::vector<std::size_t> signs;
  for (const std::size_t index : outer_tokens()) {
    if (tokens_[index].text == "lambda") break;
    if (tokens_[index].text == "=") signs.push_back(index);
    if (signs.empty() && augmented_operator(tokens_[index]) != nullptr) {
      augmented_assignment(index);
      return;
    }
  }
  if (!signs.empty()) {
    assignment(signs);
    return;
  }
  const Position position = peek().position;
  const Place value = expression_list();
  finished_ = depth_ == 0 && peek(at(";") ? 2 : 1).kind == TokenKind::end;
  code_.emit({finished_ ? Opcode::finish : Opcode::move, position}, {value});
}

void Parser::assignment(const std::vector<std::size_t>& signs) {
  const std::size_t start = next_;
  next_ = signs.back() + 1;
  const Place value = code_.hold(expression_list());
  const std::size_t end = next_;
  next_ = start;
  for (const std::size_t sign : signs) {
    assign_targets(value.borrowed(), sign);
    advance();
  }
  code_.release(value);
  next_ = end;
}

void Parser::augmented_assignment(std::size_t sign) {
  const Instruction in_place = {.opcode = Opcode::in_place,
                                .position = tokens_[sign].position,
                                .operation = augmented_operator(tokens_[sign])};
  const Place target = target_variable();
  if (!at("[")) {
    end_target(tokens_[sign].text);
    advance();
    code_.move(target, code_.compute(in_place, {target, expression_list()}));
    return;
  }
  const Position position = peek().position;
  Places operands = {target};
  subscript_entries(operands);
  end_target(tokens_[sign].text);
  advance();
  operands.push_back(expression_list());
  code_.emit({.opcode = Opcode::update,
              .position = position,
              .result = target.index,
              .operation = in_place.operation},
             operands);
}

/// The targets from here up to the token at index `end`. With a comma they unpack the value.
void Parser::assign_targets(const Place& value, std::size_t end) {
  const Nested nested(*this);
  const Position position = peek().position;
  std::int64_t count = 1;
  bool unpacks = tokens_[end].text == "]";
  int depth = 0;
  for (std::size_t index = next_; index < end; ++index) {
    const std::string_view text = tokens_[index].text;
    if (text == "(" || text == "[") ++depth;
    if (text == ")" || text == "]") --depth;
    if (text != "," || depth != 0) continue;
    unpacks = true;
    if (index + 1 < end) ++count;
  }
  if (!unpacks) {
    assign_target(value);
  } else {
    code_.emit({Opcode::check_items, position},
               {value.borrowed(), code_.constant(Whole(count), position)});
    for (std::int64_t index = 0; index < count; ++index) {
      assign_target(code_.compute({Opcode::item, position},
                                  {value.borrowed(), code_.constant(Whole(index), position)}));
      if (next_ == end) break;
      end_target(",");
      advance();
    }
    code_.release(value);
  }
  end_target(tokens_[end].text);
}

void Parser::assign_target(const Place& value) {
  if (accept("(") || accept("[")) {
    const std::vector<std::size_t> inside = outer_tokens();
    assign_targets(value, inside.empty() ? next_ : inside.back() + 1);
    advance();
    return;
  }
  const Place target = target_variable();
  if (!at("[")) {
    code_.move(target, value);
    return;
  }
  const Position position = peek().position;
  Places operands = {target};
  subscript_entries(operands);
  operands.push_back(value);
  code_.emit({Opcode::update, position, target.index}, operands);
}

Place Parser::target_variable() {
  const auto& [kind, position, text] = peek();
  if (kind == TokenKind::keyword) source_.refuse(position, "'{}' is a keyword, not a name", text);
  if (kind != TokenKind::name) expected("a name to assign to");
  advance();
  return code_.variable(text, position);
}

void Parser::end_target(std::string_view follower) {
  if (at(follower)) return;
  source_.refuse(peek().position, "only a name or name[index] can be assigned to{}",
                 at("[") ? "; write a[i, j] for a[i][j]" : "");
}

}  // namespace ingot::text
