#include "dsl/dynamic/literal.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

#include "jit/support/fail.h"

namespace ingot::dynamic {
namespace {

[[noreturn]] void refuse_number(std::string_view written) {
  const std::size_t letter = written.find_first_not_of("0123456789.");
  const bool product =
      letter != std::string_view::npos && written[letter] != '_' && written[0] != '0';
  fail<ArgumentError>("'{}' is not a number{}", written, product ? "; a product needs its *" : "");
}

int base_of(std::string_view written) {
  if (written.size() < 2 || written[0] != '0') return 10;
  switch (written[1] | 0x20) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
  }
}

/// The literal without its underscores, each of which must stand between two digits.
std::string plain_digits(std::string_view written, int base) {
  const auto is_digit = [&](std::size_t at) {
    const char c = at < written.size() ? written[at] : '_';
    return base == 10 ? c >= '0' && c <= '9' : c != '_';
  };
  std::string digits;
  for (std::size_t at = base == 10 ? 0 : 2; at < written.size(); ++at) {
    if (written[at] != '_') {
      digits += written[at];
    } else if (!is_digit(at - 1) || !is_digit(at + 1)) {
      refuse_number(written);
    }
  }
  return digits;
}

Value parse_integer(std::string_view written, const std::string& digits, int base) {
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (stop != end || error == std::errc::invalid_argument) refuse_number(written);
  if (error != std::errc{}) {
    fail<OverflowError>("the integer does not fit in 64 bits{}",
                        base == 10 ? "; add .0 for a float" : "");
  }
  if (base == 10 && digits[0] == '0' && value != 0) {
    fail<ArgumentError>("an integer cannot start with 0; octal is written 0o17");
  }
  return Whole(value);
}

/// Whether a literal that no double holds is too large, rather than too small.
bool overflows(std::string_view digits) {
  const std::size_t exponent_at = std::min(digits.find_first_of("eE"), digits.size());
  const std::size_t point = std::min(digits.find('.'), exponent_at);
  double exponent = 0;
  for (const char digit : digits.substr(exponent_at)) {
    if (digit >= '0' && digit <= '9') exponent = (exponent * 10) + (digit - '0');
  }
  if (digits.find('-') != std::string_view::npos) exponent = -exponent;
  return exponent + static_cast<double>(point) >
         static_cast<double>(digits.find_first_not_of("0."));
}

double parse_float(std::string_view written, const std::string& digits) {
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (stop != end) refuse_number(written);
  if (error == std::errc{}) return value;
  return overflows(digits) ? std::numeric_limits<double>::infinity() : 0.0;
}

}  // namespace

Value parse_number(std::string_view written) {
  const int base = base_of(written);
  std::string digits = plain_digits(written, base);
  if (base != 10 || digits.find_first_not_of("0123456789") == std::string::npos) {
    return parse_integer(written, digits, base);
  }
  if ((digits.back() | 0x20) != 'j') return parse_float(written, digits);
  digits.pop_back();
  return Complex(0, parse_float(written, digits));
}

std::string parse_string(std::string_view written) {
  constexpr std::string_view escapes = "\\'\"nt";
  constexpr std::string_view meanings = "\\'\"\n\t";
  std::string text;
  for (std::size_t at = 1; at + 1 < written.size(); ++at) {
    if (written[at] != '\\') {
      text += written[at];
    } else if (const std::size_t escape = escapes.find(written[++at]); escape < escapes.size()) {
      text += meanings[escape];
    } else {
      fail<ArgumentError>(R"(unknown escape in a string; the escapes are \\ \' \" \n and \t)");
    }
  }
  return text;
}

}  // namespace ingot::dynamic
