#include "dsl/io/number_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "jit/support/types.h"

namespace ingot::io {
namespace {

/// The most digits after the point in an array.
constexpr int precision = 8;

template <class T>
T element_at(std::span<const std::byte> bytes, std::size_t index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return value;
}

/// The real (0) or imaginary (1) parts of floating elements. Widening them is exact.
std::vector<double> parts(std::span<const std::byte> elements, DType dtype, int part) {
  std::vector<double> values(elements.size() / itemsize(dtype));
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::size_t index = k * jit::parts_of(dtype) + part;
    switch (jit::part_type(dtype)) {
      case float16: values[k] = element_at<Float16>(elements, index); break;
      case bfloat16: values[k] = element_at<BFloat16>(elements, index); break;
      case float32: values[k] = element_at<float>(elements, index); break;
      default: values[k] = element_at<double>(elements, index);
    }
  }
  return values;
}

std::string integer_text(std::span<const std::byte> element, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element.data(), element.size());
  if (dtype == bool_) return bits != 0 ? "True" : "False";
  if (jit::is_unsigned(dtype)) return std::to_string(bits);
  const int unused = 64 - jit::bits_of(dtype);
  return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
}

double round_to(DType type, double value) {
  if (type == float16) return Float16(value);
  if (type == bfloat16) return BFloat16(value);
  return type == float32 ? static_cast<float>(value) : value;
}

/// The magnitude at which a type's digits run out before the point, and exponents take over.
double positional_limit(DType type) {
  return jit::is_half(type) ? 1e3 : type == float32 ? 1e6 : 1e16;
}

/// A finite number as text, in pieces: "-12", "5" and "" for -12.5; "1", "25" and "-07"
/// for 1.25e-7.
struct Decimal {
  explicit Decimal(std::string_view text) {
    if (const std::size_t e = text.find('e'); e != std::string_view::npos) {
      exponent = text.substr(e + 1);
      text = text.substr(0, e);
    }
    const std::size_t point = text.find('.');
    whole = text.substr(0, point);
    if (point != std::string_view::npos) fraction = text.substr(point + 1);
    fraction.erase(fraction.find_last_not_of('0') + 1);
  }

  std::string whole;
  std::string fraction;
  std::string exponent;
};

/// `value` to that many digits after the point.
Decimal rounded(double value, bool scientific, std::size_t digits) {
  return Decimal(scientific ? fmt::format("{:.{}e}", value, digits)
                            : fmt::format("{:.{}f}", value, digits));
}

/// The decimal with the fewest digits that rounds to this 16-bit float.
double simplest_half(double value, DType type) {
  const auto nearest = [](double x, int digits) {
    const std::string text = fmt::format("{:.{}e}", x, digits);
    std::from_chars(text.data(), text.data() + text.size(), x);
    return x;
  };
  for (int digits = 0; digits < precision; ++digits) {
    const double near = nearest(value, digits);
    if (round_to(type, near) == value) return near;
    // A power of two has twice the room above it, so the farther decimal may still round to it.
    const double far = nearest(value + (value - near), digits);
    if (round_to(type, far) == value) return far;
  }
  return value;
}

/// The fewest digits that identify `value` among the numbers of its type.
Decimal shortest(double value, DType type, bool scientific) {
  if (jit::is_half(type)) value = simplest_half(value, type);
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  char text[64];
  const auto result = type == float32
                          ? std::to_chars(text, std::end(text), static_cast<float>(value), format)
                          : std::to_chars(text, std::end(text), value, format);
  return Decimal({text, result.ptr});
}

std::string special_text(double value) {
  return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
}

std::string with_sign(const std::string& text) { return text.starts_with('-') ? text : '+' + text; }

/// `whole_suffix` follows a number that would otherwise look like an integer.
std::string lone_float_text(double value, DType type, std::string_view whole_suffix) {
  if (!std::isfinite(value)) return special_text(value);
  const double size = std::abs(value);
  const bool scientific = size != 0 && (size < 1e-4 || size >= positional_limit(type));
  const Decimal number = shortest(value, type, scientific);
  std::string text = number.whole;
  if (!number.fraction.empty()) text += '.' + number.fraction;
  if (scientific) return text + 'e' + number.exponent;
  return number.fraction.empty() ? text.append(whole_suffix) : text;
}

/// One way of writing floats that suits all of the values that it was made for.
class FloatColumn {
 public:
  FloatColumn(const std::vector<double>& values, DType type, bool always_sign)
      : type_(type), always_sign_(always_sign), scientific_(needs_exponents(values, type)) {
    std::size_t special_width = 0;
    for (const double value : values) {
      if (!std::isfinite(value)) {
        special_width = std::max(special_width, sign(special_text(value)).size());
        continue;
      }
      const Decimal number = digits(value);
      width_ = std::max(width_, sign(number.whole).size());
      fraction_ = std::max(fraction_, number.fraction.size());
      exponent_ = std::max(exponent_, number.exponent.size());
    }
    width_ = std::max(special_width, width_ + 1 + fraction_ + (scientific_ ? 1 + exponent_ : 0));
  }

  /// `unit` goes right after the digits, before any padding.
  std::string text(double value, std::string_view unit = "") const {
    std::string text;
    std::size_t padding = 0;
    if (!std::isfinite(value)) {
      text = special_text(value);
    } else if (Decimal number = digits(value); scientific_) {
      if (number.fraction.size() < fraction_) number = rounded(value, true, fraction_);
      text = fmt::format("{}.{:0<{}}e{}{:0>{}}", number.whole, number.fraction, fraction_,
                         number.exponent[0], number.exponent.substr(1), exponent_ - 1);
    } else {
      text = number.whole + '.' + number.fraction;
      padding = fraction_ - number.fraction.size();
    }
    return fmt::format("{:>{}}{}{:{}}", sign(text), width_ - padding, unit, "", padding);
  }

 private:
  static bool needs_exponents(const std::vector<double>& values, DType type) {
    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    for (const double value : values) {
      if (value == 0 || !std::isfinite(value)) continue;
      least = std::min(least, std::abs(value));
      most = std::max(most, std::abs(value));
    }
    return most >= std::min(1e8, positional_limit(type)) || least < round_to(type, 1e-4) ||
           round_to(type, most / least) > 1000;
  }

  Decimal digits(double value) const {
    const Decimal number = shortest(value, type_, scientific_);
    return number.fraction.size() <= precision ? number : rounded(value, scientific_, precision);
  }

  std::string sign(const std::string& text) const { return always_sign_ ? with_sign(text) : text; }

  DType type_;
  bool always_sign_;
  bool scientific_;
  std::size_t width_ = 0;
  std::size_t fraction_ = 0;
  std::size_t exponent_ = 0;
};

}  // namespace

std::string scalar_text(std::span<const std::byte> element, DType dtype) {
  if (jit::kind_of(dtype) < jit::Kind::floating) return integer_text(element, dtype);
  const DType type = jit::part_type(dtype);
  const double real = parts(element, dtype, 0)[0];
  if (!jit::is_complex(dtype)) return lone_float_text(real, type, ".0");
  std::string imaginary = lone_float_text(parts(element, dtype, 1)[0], type, "") + 'j';
  if (real == 0 && !std::signbit(real)) return imaginary;
  return fmt::format("({}{})", lone_float_text(real, type, ""), with_sign(imaginary));
}

std::vector<std::string> aligned_texts(std::span<const std::byte> elements, DType dtype) {
  const std::size_t size = itemsize(dtype);
  std::vector<std::string> texts(elements.size() / size);
  if (jit::kind_of(dtype) < jit::Kind::floating) {
    std::size_t width = dtype == bool_ ? std::strlen("False") : 0;
    for (std::size_t k = 0; k < texts.size(); ++k) {
      texts[k] = integer_text(elements.subspan(k * size, size), dtype);
      width = std::max(width, texts[k].size());
    }
    for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
    return texts;
  }
  for (int part = 0; part < jit::parts_of(dtype); ++part) {
    const bool imaginary = part == 1;
    const std::vector<double> values = parts(elements, dtype, part);
    const FloatColumn column(values, jit::part_type(dtype), imaginary);
    for (std::size_t k = 0; k < texts.size(); ++k) {
      texts[k] += column.text(values[k], imaginary ? "j" : "");
    }
  }
  return texts;
}

}  // namespace ingot::io
