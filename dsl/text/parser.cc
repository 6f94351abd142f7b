#include "dsl/text/parser.h"

#include <algorithm>
#include <utility>

namespace ingot::text {
namespace {

constexpr int max_nesting = 100;

/// Python's keywords that have no meaning here, where there is something to say about them.
constexpr std::pair<std::string_view, std::string_view> missing_keywords[] = {
    {"import", "every function is already in scope"},
    {"from", "every function is already in scope"},
    {"return", "a program's last expression is its result"},
    {"break", "put the condition in a 'while'"},
    {"continue", "put the rest of the loop under an 'if'"},
    {"def", "a program cannot define functions"},
    {"lambda", "a program cannot define functions"},
    {"del", "a variable is released after its last use"},
};

}  // namespace

Parser::Nested::Nested(Parser& parser) : depth_(parser.depth_) {
  if (depth_ == max_nesting) {
    parser.source_.refuse(parser.peek().position,
                          "the program nests more than {} deep; give the inner parts names",
                          max_nesting);
  }
  ++depth_;
}

const Token& Parser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool Parser::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

bool Parser::accept(TokenKind kind) {
  if (peek().kind != kind) return false;
  advance();
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

void Parser::expected(std::string_view what) const {
  const auto& [kind, position, text] = peek();
  for (const auto& [keyword, advice] : missing_keywords) {
    if (text == keyword) source_.refuse(position, "'{}' is not supported: {}", text, advice);
  }
  if (kind == TokenKind::indent) source_.refuse(position, "unexpected indentation");
  if (text.empty()) source_.refuse(position, "expected {} before the end of the line", what);
  if (text == "for")
    source_.refuse(position, "'for' must begin a line; there are no comprehensions");
  const std::string_view quote = kind == TokenKind::string ? "" : "'";
  source_.refuse(position, "expected {}, not {}{}{}{}", what, quote, text, quote,
                 text == "=" ? "; a comparison is ==" : "");
}

std::vector<std::size_t> Parser::outer_tokens() const {
  std::vector<std::size_t> outer;
  int depth = 0;
  for (std::size_t index = next_; !tokens_[index].text.empty(); ++index) {
    const std::string_view text = tokens_[index].text;
    if (text == ")" || text == "]") --depth;
    if (depth < 0 || text == ";") break;
    if (depth == 0) outer.push_back(index);
    if (text == "(" || text == "[") ++depth;
  }
  return outer;
}

}  // namespace ingot::text
