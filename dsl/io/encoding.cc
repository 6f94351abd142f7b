#include "dsl/io/encoding.h"

#include <iconv.h>

#include <cstdint>

namespace ingot::io {
namespace {

std::optional<std::string> from_utf16(std::string_view text) {
  std::string converted(2 * text.size(), '\0');
  char* from = const_cast<char*>(text.data());
  char* to = converted.data();
  std::size_t left = text.size();
  std::size_t room = converted.size();
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(decoder) != -1) {
    iconv(decoder, &from, &left, &to, &room);
    iconv_close(decoder);
  }
  if (left > 0) return std::nullopt;
  converted.resize(converted.size() - room);
  return converted;
}

}  // namespace

std::optional<std::string> plain_text(std::string_view bytes) {
  std::optional<std::string> converted;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    converted = from_utf16(bytes);
    if (!converted) return std::nullopt;
    bytes = *converted;
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  std::string text;
  text.reserve(bytes.size());
  for (char previous = 0; const char byte : bytes) {
    if (byte != '\n' || previous != '\r') text += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  return text;
}

}  // namespace ingot::io
