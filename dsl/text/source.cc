#include "dsl/text/source.h"

#include <ingot/limits.h>

#include <ingot/checking.h>
#include <ingot/stop.h>
#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <new>

#include "dsl/io/encoding.h"

namespace ingot::text {
namespace {

constexpr std::size_t max_bytes = 4 << 20;

/// A long line is cut to this many characters on each side of the caret.
constexpr std::size_t context = 60;

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_character(text).length);
  return count;
}

/// Characters `first` to `last` of the line, each one column wide and safe to print.
std::string excerpt(std::string_view line, std::size_t first, std::size_t last) {
  std::string shown;
  for (std::size_t column = 0; column < last && !line.empty(); ++column) {
    const auto [code, length, valid] = first_character(line);
    if (column >= first) {
      const bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
      shown += code == '\t' ? " " : control || !valid ? "?" : line.substr(0, length);
    }
    line.remove_prefix(length);
  }
  return line.empty() ? shown : shown + "...";
}

template <class... Classes>
[[noreturn]] void throw_like(const Error& error, const std::string& message, SourceSpan span) {
  ((dynamic_cast<const Classes*>(&error) != nullptr ? throw Classes(message, span) : void()), ...);
  throw Error(message, span);
}

/// What starts the rest of a line. The lexer may have refused it, so this takes any text.
std::string_view first_word(std::string_view rest) {
  if (rest.empty()) return rest;
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (rest[0] == '"' || rest[0] == '\'')
    return rest.substr(0, std::min(rest.find(rest[0], 1), rest.size()) + 1);
  const bool is_number =
      std::isdigit(static_cast<unsigned char>(rest[rest[0] == '.' && rest.size() > 1])) != 0;
  std::size_t end = 0;
  for (; end < rest.size(); ++end) {
    const bool is_sign =
        end > 0 && (rest[end - 1] | ' ') == 'e' && (rest[end] == '-' || rest[end] == '+');
    const bool is_in_number = is_number && (rest[end] == '.' || is_sign);
    if (!is_in_word(rest[end]) && !is_in_number) break;
  }
  if (end > 0) return rest.substr(0, end);
  end = first_character(rest).length;
  if (std::string_view("*/<>&|").find(rest[0]) != std::string_view::npos &&
      rest.substr(1, 1) == rest.substr(0, 1))
    ++end;
  if (std::string_view("+-*/%@<>&|^=!").find(rest[0]) != std::string_view::npos &&
      rest.substr(end, 1) == "=")
    ++end;
  return rest.substr(0, end);
}

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const int length = std::countl_one(lead);
  if (length == 0) return {lead, 1, true};
  const Character invalid{lead, 1, false};
  if (length == 1 || length > 4 || text.size() < static_cast<std::size_t>(length)) return invalid;
  char32_t code = lead & (0x7fU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return invalid;
    code = code << 6 | (byte & 0x3fU);
  }
  constexpr char32_t shortest[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  if (code < shortest[length - 2] || code > 0x10ffff || surrogate) return invalid;
  return {code, length, true};
}

Source::Source(std::string_view text, std::string_view name) : name_(name) {
  if (text.size() > max_bytes) {
    fail<ArgumentError>("the program has more than {} MiB of text; give its data as inputs",
                        max_bytes >> 20);
  }
  std::optional<std::string> plain = io::plain_text(text);
  if (!plain)
    fail<ArgumentError>("the program starts as UTF-16, but cannot be decoded; save it as UTF-8");
  text_ = std::move(*plain);
}

SourceSpan Source::span_at(Position position) const {
  const std::string_view before = text().substr(0, position);
  const std::string_view after = text().substr(before.size());
  return {static_cast<int>(std::ranges::count(before, '\n')) + 1,
          static_cast<int>(count_characters(before.substr(before.rfind('\n') + 1))) + 1,
          static_cast<int>(count_characters(first_word(after.substr(0, after.find('\n')))))};
}

std::string Source::place_of(Position position) const {
  const SourceSpan span = span_at(position);
  return fmt::format("{}{}{}:{}", name_, name_.empty() ? "" : ":", span.line, span.column);
}

std::string Source::locate(Position position, std::string_view message) const {
  const std::string place = place_of(position) + ": ";
  if (message.starts_with(place)) message.remove_prefix(place.size());
  const std::string_view before = text().substr(0, position);
  const std::size_t start = before.rfind('\n') + 1;
  const std::string_view line = text().substr(start, text().find('\n', start) - start);
  const std::size_t column = count_characters(before.substr(start));
  const std::size_t first = column > context ? column - context : 0;
  const std::string_view cut = first > 0 ? "..." : "";
  return fmt::format("{}{}\n  {}{}\n  {}^", place, message, cut,
                     excerpt(line, first, first + (2 * context)),
                     std::string(cut.size() + column - first, ' '));
}

void Source::rethrow_at(Position position) const {
  try {
    throw;
  } catch (const Error& error) {
    throw_like<OverflowError, AxisError, ArgumentError, TypeError, ShapeError, IndexError,
               DeviceError, MemoryError, FileError, LinAlgError, MemoryLimitError, WorkLimitError,
               StoppedError, CheckError, InternalError>(error, locate(position, error.what()),
                                                        span_at(position));
  } catch (const std::bad_alloc&) {
    throw MemoryError(locate(position, "out of memory"), span_at(position));
  }
}

}  // namespace ingot::text
