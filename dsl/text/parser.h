// Tokens to code in one pass, by recursive descent. Chains of operators are read in loops, and
// everything that recurses counts against one limit, so no text can overflow the stack.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "dsl/text/code.h"
#include "dsl/text/emitter.h"
#include "dsl/text/lexer.h"

namespace ingot::text {

class Parser {
 public:
  /// Fills in `code` from its source.
  static void parse(Code& code) { Parser(code).program(); }

 private:
  /// One level of recursion, for as long as it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  explicit Parser(Code& code) : source_(code.source), tokens_(tokenize(source_)), code_(code) {}

  // parser.cc
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  const Token& advance() { return tokens_[next_++]; }
  /// Whether the next token is this symbol or keyword.
  [[nodiscard]] bool at(std::string_view text) const { return peek().text == text; }
  bool accept(std::string_view text);
  bool accept(TokenKind kind);
  void expect(std::string_view text);
  [[noreturn]] void expected(std::string_view what) const;
  /// The tokens from here to the end of the statement or bracket that are outside inner brackets.
  [[nodiscard]] std::vector<std::size_t> outer_tokens() const;

  // parse_statements.cc
  void program();
  void statement();
  void block();
  void for_loop();
  void while_loop();
  void if_chain();
  void simple_statements();
  void simple_statement();
  void assignment(const std::vector<std::size_t>& signs);
  void augmented_assignment(std::size_t sign);
  void assign_targets(const Place& value, std::size_t end);
  void assign_target(const Place& value);
  Place target_variable();
  void end_target(std::string_view follower);

  // parse_expressions.cc
  [[nodiscard]] bool at_expression() const;
  Place expression_list();
  Place expression();
  Place logic(Test test);
  Place inversion();
  Place comparison();
  const Operator* accept_comparison();
  Place infix(Precedence loosest);
  Place prefix();
  Place postfix();
  Place call(const Place& function);
  void subscript_entries(Places& operands);
  Place attribute(const Place& base, std::string_view base_name);
  Place atom();
  Place name();
  Place bracketed(std::string_view closing);
  Place sequence(Opcode opcode, Position position, const Places& items);
  /// Computes a constant now, and reports a failure at `position`.
  template <class Compute>
  Place fold(Position position, Compute compute);

  const Source& source_;
  std::vector<Token> tokens_;
  Emitter code_;
  std::size_t next_ = 0;
  int depth_ = 0;
  bool finished_ = false;
};

}  // namespace ingot::text
