#include "dsl/core/elements.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

/// Calls `visit` with a value of the real type.
void with_type(DType type, const auto& visit) {
  jit::visit_type(type, [&]<class T>(T model) {
    if constexpr (!jit::is_complex(dtype_of<T>)) visit(model);
  });
}

long double part_at(const void* element, DType type, std::ptrdiff_t part) {
  long double value = 0;
  with_type(jit::part_type(type), [&]<class T>(T number) {
    std::memcpy(&number, static_cast<const T*>(element) + part, sizeof(T));
    value = +number;
  });
  return value;
}

}  // namespace

Exact value_at(const void* element, DType type) {
  return {part_at(element, type, 0), jit::is_complex(type) ? part_at(element, type, 1) : 0};
}

bool write_exactly(Exact value, void* element, DType type) {
  bool fits = jit::is_complex(type) || value.imag() == 0;
  with_type(jit::part_type(type), [&]<class T>(T /*model*/) {
    T parts[2] = {};
    for (int k = 0; fits && k < jit::parts_of(type); ++k) {
      const long double part = k == 0 ? value.real() : value.imag();
      if constexpr (std::is_integral_v<T>) {
        fits = part >= std::numeric_limits<T>::min() && part <= std::numeric_limits<T>::max();
        if (fits) parts[k] = static_cast<T>(part);
      } else {
        parts[k] = static_cast<T>(static_cast<double>(part));
      }
      fits = fits && (+parts[k] == part || std::isnan(part));
    }
    if (fits) std::memcpy(element, parts, itemsize(type));
  });
  return fits;
}

std::string text_at(const void* element, DType type) {
  const auto text = [&](long double part) {
    if (std::isnan(part)) return std::string("nan");
    if (jit::kind_of(type) < jit::Kind::floating) return fmt::format("{:.0f}", part);
    return jit::part_type(type) == float64 ? fmt::format("{}", static_cast<double>(part))
                                           : fmt::format("{}", static_cast<float>(part));
  };
  const Exact value = value_at(element, type);
  if (type == bool_) return value.real() != 0 ? "true" : "false";
  if (!jit::is_complex(type)) return text(value.real());
  return fmt::format("{}{}{}j", text(value.real()), value.imag() < 0 ? '-' : '+',
                     text(std::abs(value.imag())));
}

}  // namespace ingot::dsl
