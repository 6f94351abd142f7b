// Making arrays. Only `array` allocates: the others are computed inside the kernels that use them.
// Without a device, an array goes to `default_device()`.
#pragma once

#include <ingot/array.h>
#include <ingot/borrow.h>

#include <initializer_list>
#include <optional>
#include <vector>

namespace ingot {

/// Copies row-major host memory.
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

/// An array of rank 0.
Array asarray(const Scalar& value, std::optional<DType> dtype = {},
              std::optional<Device> device = {});

/// Every element is `value`, whose type is the default.
Array full(const Shape& shape, const Scalar& value, std::optional<DType> dtype = {},
           std::optional<Device> device = {});
Array zeros(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});
Array ones(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});
/// The same as `zeros`, which costs nothing until it is stored.
Array empty(const Shape& shape, DType dtype = float64, std::optional<Device> device = {});

/// As above, with the shape and device of `x`, and by default its type.
Array full_like(const Array& x, const Scalar& value, std::optional<DType> dtype = {});
Array zeros_like(const Array& x, std::optional<DType> dtype = {});
Array ones_like(const Array& x, std::optional<DType> dtype = {});
Array empty_like(const Array& x, std::optional<DType> dtype = {});

/// `start`, `start + step` and so on, short of `stop`. Integers give int64 by default.
Array arange(const Scalar& stop, std::optional<DType> dtype = {},
             std::optional<Device> device = {});
Array arange(const Scalar& start, const Scalar& stop, std::optional<DType> dtype = {},
             std::optional<Device> device = {});
Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype = {}, std::optional<Device> device = {});

struct LinspaceOptions {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool endpoint = true;
};

/// `count` evenly spaced values from `start` to `stop`.
Array linspace(const Scalar& start, const Scalar& stop, Integer count,
               const LinspaceOptions& options = {});

}  // namespace ingot
