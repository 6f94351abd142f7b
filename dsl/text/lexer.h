// Text to tokens. As in Python, line ends and changes of indentation are tokens too.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "dsl/text/source.h"

namespace ingot::text {

enum class TokenKind : std::uint8_t {
  name,
  keyword,
  number,
  string,
  symbol,
  newline,
  indent,
  dedent,
  end,
};

struct Token {
  TokenKind kind;
  Position position;
  /// As written, a string's quotes included. Empty for the last four kinds.
  std::string_view text;
};

/// Brackets are balanced, every line ends with `newline`, and the last token is `end`.
std::vector<Token> tokenize(const Source& source);

}  // namespace ingot::text
