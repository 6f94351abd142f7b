// A program's text, and errors that point into it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "jit/support/fail.h"

namespace ingot::text {

/// A byte offset into the text.
using Position = std::uint32_t;

class Source {
 public:
  /// Drops a byte order mark, by which it also knows UTF-16, and turns every line ending into "\n".
  Source(std::string_view text, std::string_view name);

  [[nodiscard]] std::string_view text() const { return text_; }

  [[nodiscard]] SourceSpan span_at(Position position) const;
  /// `name:line:column`.
  [[nodiscard]] std::string place_of(Position position) const;
  /// `name:line:column: message`, then the line and a caret.
  [[nodiscard]] std::string locate(Position position, std::string_view message) const;

  /// Reports a mistake in the program.
  template <class... Arguments>
  [[noreturn, gnu::cold]] void refuse(Position position, fmt::format_string<Arguments...> format,
                                      Arguments&&... arguments) const {
    throw ArgumentError(locate(position, fmt::vformat(format, fmt::make_format_args(arguments...))),
                        span_at(position));
  }

  /// Throws the exception being handled again, with its class kept and the position added.
  [[noreturn]] void rethrow_at(Position position) const;

 private:
  std::string text_;
  std::string name_;
};

/// One character of UTF-8. A byte that begins none has a `length` of 1 and is not `valid`.
struct Character {
  char32_t code;
  int length;
  bool valid;
};

Character first_character(std::string_view text);

}  // namespace ingot::text
