// Only an array that is made from data takes memory. The others are computed inside the kernels
// that use them. Without a device, an array goes to the default one.
#pragma once

#include <ingot/array.h>
#include <ingot/borrow.h>

#include <initializer_list>
#include <optional>
#include <vector>

namespace ingot {

/// Copies row-major host memory.
/// \cpp_only
Array array(const void* data, const Shape& shape, DType dtype, std::optional<Device> device = {});

namespace detail {
Array array(const void* data, std::size_t count, const Shape& shape, DType dtype,
            std::optional<Device> device);
/// Whether the device can use so many values where they are. Throws if it could not hold them.
bool can_adopt(std::size_t count, const Shape& shape, DType dtype, std::optional<Device> device);
}  // namespace detail

/// Copies values given in row-major order. Without a shape the result has one axis.
template <Element T>
Array array(const std::vector<T>& values, const Shape& shape, std::optional<Device> device = {}) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<unsigned char> bytes(values.begin(), values.end());
    return detail::array(bytes.data(), bytes.size(), shape, bool_, device);
  } else {
    return detail::array(values.data(), values.size(), shape, dtype_of<T>, device);
  }
}
template <Element T>
Array array(const std::vector<T>& values) {
  return array(values, values.size());
}
template <Element T>
Array array(std::initializer_list<T> values, const Shape& shape,
            std::optional<Device> device = {}) {
  return detail::array(values.begin(), values.size(), shape, dtype_of<T>, device);
}
template <Element T>
Array array(std::initializer_list<T> values) {
  return array(values.begin(), values.size(), dtype_of<T>);
}

/// As above, but a device that computes on the host takes over the vector's memory.
template <Element T>
Array array(std::vector<T>&& values, const Shape& shape, std::optional<Device> device = {}) {
  if constexpr (!std::is_same_v<T, bool>) {
    if (detail::can_adopt(values.size(), shape, dtype_of<T>, device)) {
      auto* const kept = new std::vector<T>(std::move(values));
      return adopt(kept->data(), shape, [kept](T*) { delete kept; }, row_major, {.device = device});
    }
  }
  return array(values, shape, device);
}
template <Element T>
Array array(std::vector<T>&& values) {
  const Shape shape = values.size();
  return array(std::move(values), shape);
}

/// An array from a number. Outside C++ it also takes an array, or nested lists.
Array asarray(const Scalar& value, std::optional<DType> dtype = {},
              std::optional<Device> device = {});

/// Every element is `fill_value`, whose type is the default.
Array full(const Shape& shape, const Scalar& fill_value, std::optional<DType> dtype = {},
           std::optional<Device> device = {});
/// Every element is 0.
Array zeros(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});
/// Every element is 1.
Array ones(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});
/// The same as `zeros`, which costs nothing until it is stored.
Array empty(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});

/// `full` with the shape and device of `x`, and by default its type.
Array full_like(const Array& x, const Scalar& fill_value, std::optional<DType> dtype = {});
/// `zeros` with the shape and device of `x`, and by default its type.
Array zeros_like(const Array& x, std::optional<DType> dtype = {});
/// `ones` with the shape and device of `x`, and by default its type.
Array ones_like(const Array& x, std::optional<DType> dtype = {});
/// The same as `zeros_like`.
Array empty_like(const Array& x, std::optional<DType> dtype = {});

/// `start`, `start + step` and so on, short of `stop`. Integers give int64 by default.
Array arange(const Scalar& stop, std::optional<DType> dtype = {},
             std::optional<Device> device = {});
Array arange(const Scalar& start, const Scalar& stop, std::optional<DType> dtype = {},
             std::optional<Device> device = {});
Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype = {}, std::optional<Device> device = {});

/// \positional endpoint
struct LinspaceOptions {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  /// Whether `stop` is the last value.
  bool endpoint = true;
};

/// `num` evenly spaced values from `start` to `stop`.
Array linspace(const Scalar& start, const Scalar& stop, Integer num = 50,
               const LinspaceOptions& options = {});

/// \positional endpoint base dtype
struct LogspaceOptions {
  bool endpoint = true;
  double base = 10;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
};

/// `base` to the power of each value of `linspace`.
Array logspace(const Scalar& start, const Scalar& stop, Integer num = 50,
               const LogspaceOptions& options = {});

}  // namespace ingot
