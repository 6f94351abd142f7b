#include "dsl/text/lexer.h"

#include <algorithm>
#include <utility>

#include "dsl/text/slips.h"

namespace ingot::text {
namespace {

// clang-format off
constexpr std::string_view keywords[] = {
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield"};

/// Longest first, so that the first match is the right one.
constexpr std::string_view symbols[] = {
    "**=", "//=", "<<=", ">>=", "...",
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=",
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@=",
    "+", "-", "*", "/", "%", "&", "|", "^", "@", "~", "<", ">", "=",
    "(", ")", "[", "]", ",", ":", ";", "."};
// clang-format on

/// Strings name modes, types and axes.
constexpr Position max_string_bytes = 4096;

bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }

/// ASCII letters, the underscore, and the Unicode blocks of the world's scripts.
bool is_letter(Character character) {
  const char32_t code = character.code;
  if (code < 0x80) return ((code | 0x20) >= 'a' && (code | 0x20) <= 'z') || code == '_';
  const bool is_accent = code >= 0x2b0 && code < 0x300;
  if (!character.valid || is_accent || code == 0xd7 || code == 0xf7) return false;
  return code == 0xb5 || (code >= 0xc0 && code < 0x2000) || (code >= 0x3040 && code < 0xd800);
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text()) {}

  std::vector<Token> run() && {
    while (at_ < text_.size()) read_line();
    if (!brackets_.empty()) {
      source_.refuse(brackets_.back(), "'{}' is never closed", text_[brackets_.back()]);
    }
    const Position last = tokens_.empty() ? 0 : tokens_.back().position;
    for (; indents_.size() > 1; indents_.pop_back())
      tokens_.push_back({TokenKind::dedent, last, {}});
    tokens_.push_back({TokenKind::end, last, {}});
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  [[nodiscard]] char peek(Position ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }
  void add(TokenKind kind, Position start) {
    tokens_.push_back({kind, start, text_.substr(start, at_ - start)});
  }

  void skip_blanks() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\f') ++at_;
    if (peek() != '#') return;
    while (peek() != '\n') ++at_;
  }

  /// One logical line: it goes on past a line end inside brackets or after a backslash.
  void read_line() {
    const Position start = at_;
    skip_blanks();
    if (peek() != '\n') {
      indent_to(text_.substr(start, at_ - start));
      for (; at_ < text_.size() && (peek() != '\n' || !brackets_.empty()); skip_blanks()) {
        read_token();
      }
      add(TokenKind::newline, at_);
    }
    ++at_;
  }

  /// Comparing indentation as text gives tabs a meaning without giving them a width. The first
  /// line sets the margin, so a program may be indented as a whole.
  void indent_to(std::string_view indentation) {
    if (indents_.empty()) indents_.push_back(indentation);
    const std::string_view current = indents_.back();
    if (!indentation.starts_with(current) && !current.starts_with(indentation)) {
      source_.refuse(at_, "the indentation mixes tabs and spaces differently from the line above");
    }
    if (indentation.size() > current.size()) {
      indents_.push_back(indentation);
      add(TokenKind::indent, at_);
    }
    while (indentation != indents_.back()) {
      indents_.pop_back();
      if (indents_.empty()) source_.refuse(at_, "the indentation matches no enclosing block");
      add(TokenKind::dedent, at_);
    }
  }

  void read_token() {
    const char first = peek();
    if (first == '\n') {
      ++at_;
    } else if (first == '\\') {
      Position end = 1;
      while (peek(end) == ' ' || peek(end) == '\t') ++end;
      if (peek(end) != '\n')
        source_.refuse(at_, "a backslash must be the last character of its line");
      at_ = std::min<Position>(at_ + end + 1, text_.size());
    } else if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
      read_number();
    } else if (first == '\'' || first == '"') {
      read_string();
    } else if (is_letter(first_character(rest()))) {
      read_name();
    } else {
      read_symbol();
    }
  }

  void skip_word() {
    while (at_ < text_.size()) {
      const Character character = first_character(rest());
      if (!is_letter(character) && !is_digit(character.code)) return;
      at_ += character.length;
    }
  }

  void read_name() {
    const Position start = at_;
    skip_word();
    const bool reserved = std::ranges::binary_search(keywords, text_.substr(start, at_ - start));
    add(reserved ? TokenKind::keyword : TokenKind::name, start);
  }

  /// Takes any letters that follow too, so that `2x` is reported as one bad number.
  void read_number() {
    const Position start = at_;
    const bool hexadecimal = peek() == '0' && (peek(1) | 0x20) == 'x';
    skip_word();
    if (peek() == '.') {
      ++at_;
      skip_word();
    }
    if (!hexadecimal && (text_[at_ - 1] | 0x20) == 'e' && (peek() == '+' || peek() == '-')) {
      ++at_;
      skip_word();
    }
    add(TokenKind::number, start);
  }

  /// Messages quote strings, so they hold only what is safe to print.
  void read_string() {
    const Position start = at_++;
    while (peek() != text_[start]) {
      if (peek() == '\\') ++at_;
      if (peek() == '\n') source_.refuse(start, "the string is never closed");
      const auto [code, length, valid] = first_character(rest());
      if (code >= 0x80) refuse_slips();
      if (!valid || (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0))
        refuse_character();
      at_ += length;
    }
    if (at_++ - start - 1 > max_string_bytes)
      source_.refuse(start, "a string holds at most {} bytes", max_string_bytes);
    add(TokenKind::string, start);
  }

  void refuse_slips() const {
    if (const Slip* slip = slip_at_start(rest()))
      source_.refuse(at_, "unexpected {}: {}", slip->name, slip->fix);
  }

  void read_symbol() {
    refuse_slips();
    const std::string_view ahead = rest();
    const auto* symbol = std::ranges::find_if(
        symbols, [&](std::string_view candidate) { return ahead.starts_with(candidate); });
    if (symbol == std::end(symbols)) refuse_character();
    match_bracket();
    at_ += symbol->size();
    add(TokenKind::symbol, at_ - symbol->size());
  }

  void match_bracket() {
    const char bracket = peek();
    if (bracket == '(' || bracket == '[') brackets_.push_back(at_);
    if (bracket != ')' && bracket != ']') return;
    if (brackets_.empty()) source_.refuse(at_, "'{}' closes nothing", bracket);
    const char opening = text_[brackets_.back()];
    if ((opening == '(') != (bracket == ')')) {
      source_.refuse(at_, "'{}' does not match '{}'", bracket, opening);
    }
    brackets_.pop_back();
  }

  [[noreturn]] void refuse_character() const {
    const Character character = first_character(rest());
    const std::uint32_t code = character.code;
    if (!character.valid)
      source_.refuse(at_, "byte 0x{:02x} is not UTF-8 text; save the program as UTF-8", code);
    if (code == 0) {
      source_.refuse(at_,
                     "unexpected character U+0000: if this is UTF-16 or UTF-32, save it as UTF-8");
    }
    if (code == '!') source_.refuse(at_, "unexpected '!': write ~ for an array, or 'not'");
    if (code > ' ' && code < 0x7f) source_.refuse(at_, "unexpected '{}'", peek());
    source_.refuse(at_, "unexpected character U+{:04X}", code);
  }

  const Source& source_;
  std::string_view text_;
  Position at_ = 0;
  std::vector<Token> tokens_;
  std::vector<std::string_view> indents_;
  std::vector<Position> brackets_;
};

}  // namespace

std::vector<Token> tokenize(const Source& source) { return Lexer(source).run(); }

}  // namespace ingot::text
