#include "dsl/text/source.h"

#include <ingot/limits.h>

#include <algorithm>
#include <bit>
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
[[noreturn]] void throw_like(const Error& error, const std::string& message) {
  ((dynamic_cast<const Classes*>(&error) != nullptr ? throw Classes(message) : void()), ...);
  throw Error(message);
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

std::string Source::locate(Position position, std::string_view message) const {
  const std::string_view before = text().substr(0, position);
  const std::size_t start = before.rfind('\n') + 1;
  const std::string_view line = text().substr(start, text().find('\n', start) - start);
  const std::size_t column = count_characters(before.substr(start));
  const std::size_t first = column > context ? column - context : 0;
  const std::string_view cut = first > 0 ? "..." : "";
  return fmt::format("{}{}{}:{}: {}\n  {}{}\n  {}^", name_, name_.empty() ? "" : ":",
                     std::ranges::count(before, '\n') + 1, column + 1, message, cut,
                     excerpt(line, first, first + (2 * context)),
                     std::string(cut.size() + column - first, ' '));
}

void Source::rethrow_at(Position position) const {
  try {
    throw;
  } catch (const Error& error) {
    throw_like<OverflowError, AxisError, ArgumentError, TypeError, ShapeError, IndexError,
               DeviceError, MemoryError, FileError, LinAlgError, MemoryLimitError, WorkLimitError,
               InternalError>(error, locate(position, error.what()));
  } catch (const std::bad_alloc&) {
    throw MemoryError(locate(position, "out of memory"));
  }
}

}  // namespace ingot::text
