// Lets fmt print arrays, views, shapes, types and devices. Each takes the format options of a
// string.
#pragma once

#include <fmt/format.h>
#include <ingot/array.h>
#include <ingot/io.h>
#include <ingot/strided_view.h>

namespace ingot::detail {

template <class T>
struct TextFormatter : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const T& value, Context& context) const {
    if constexpr (std::is_same_v<T, Device>) {
      return fmt::formatter<fmt::string_view>::format(value.name(), context);
    } else {
      return fmt::formatter<fmt::string_view>::format(to_string(value), context);
    }
  }
};

}  // namespace ingot::detail

template <>
struct fmt::formatter<ingot::Array> : ingot::detail::TextFormatter<ingot::Array> {};
template <>
struct fmt::formatter<ingot::Shape> : ingot::detail::TextFormatter<ingot::Shape> {};
template <>
struct fmt::formatter<ingot::DType> : ingot::detail::TextFormatter<ingot::DType> {};
template <>
struct fmt::formatter<ingot::Device> : ingot::detail::TextFormatter<ingot::Device> {};
template <class T>
struct fmt::formatter<ingot::StridedView<T>> : ingot::detail::TextFormatter<ingot::StridedView<T>> {
};
