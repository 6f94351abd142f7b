#include "dsl/dynamic/convert.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "dsl/core/fill.h"
#include "dsl/core/history.h"
#include "dsl/core/node.h"
#include "dsl/dynamic/confinement.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dynamic {
namespace {

/// The shape that the first item at each depth implies.
Shape leading_shape(Value value) {
  Shape shape;
  while (const auto* items = value.get<Sequence>()) {
    shape.push_back(items->size());
    if (items->size() == 0) break;
    value = (*items)[0];
  }
  return shape;
}

void flatten(const Value& value, const Shape& shape, int axis, std::vector<Value>& numbers) {
  const auto* items = value.get<Sequence>();
  if (items == nullptr && !value.is_number()) {
    fail<TypeError>("asarray: the items must be numbers or arrays, not {}", describe(value));
  }
  if (axis == shape.size() ? items != nullptr : items == nullptr || items->size() != shape[axis]) {
    fail<ShapeError>("asarray: the lists are ragged; the first items imply shape {}",
                     to_string(shape));
  }
  if (items == nullptr) {
    numbers.push_back(value);
    return;
  }
  for (const Value& item : items->items()) flatten(item, shape, axis + 1, numbers);
}

DType common_type(const std::vector<Value>& numbers) {
  DType type = numbers.empty() ? float64 : bool_;
  for (const Value& number : numbers) type = result_type(type, number.scalar().dtype());
  return type;
}

/// A float converts as `astype` does, but an integer must fit.
template <class T>
T integer_element(const Value& number) {
  using Limits = std::numeric_limits<T>;
  const long double value = number.real();
  const long double nearest = std::clamp<long double>(value, Limits::min(), Limits::max());
  if (number.is<Whole>() && nearest != value) {
    fail<OverflowError>("asarray: {} does not fit in {}", describe(number), to_string(dtype_of<T>));
  }
  return std::isnan(value) ? T{0} : static_cast<T>(nearest);
}

template <class T>
T element(const Value& number) {
  if constexpr (std::is_same_v<T, bool>) {
    return number.complex() != 0.0;
  } else if constexpr (jit::is_complex(dtype_of<T>)) {
    return T(number.complex());
  } else {
    if (number.is<Complex>()) {
      fail<TypeError>("asarray: a complex number does not convert to {}", to_string(dtype_of<T>));
    }
    if constexpr (std::is_integral_v<T>) {
      return integer_element<T>(number);
    } else {
      return T(number.real());
    }
  }
}

Array from_sequence(const Value& value, std::optional<DType> dtype, Device device) {
  const Shape shape = leading_shape(value);
  Sequence::check_size(value.get<Sequence>()->weight());
  std::vector<Value> numbers;
  flatten(value, shape, 0, numbers);
  const DType type = dtype ? *dtype : common_type(numbers);
  return dsl::filled(shape, type, device, [&](std::span<std::byte> bytes) {
    jit::visit_type(type, [&]<class T>(T /*tag*/) {
      for (std::size_t index = 0; index < numbers.size(); ++index) {
        const T converted = element<T>(numbers[index]);
        std::memcpy(&bytes[index * sizeof(T)], &converted, sizeof(T));
      }
    });
  });
}

/// The device of the first array at any depth.
std::optional<Device> device_inside(const Value& value) {
  if (const auto* array = value.get<Array>()) return array->device();
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->type() == Sequence::Type::range) return std::nullopt;
  for (std::int64_t k = 0; k < items->size(); ++k) {
    if (const auto device = device_inside((*items)[k])) return device;
  }
  return std::nullopt;
}

/// The items, some of which hold arrays, along a new first axis.
Array stacked(const Sequence& items, std::optional<DType> dtype, Device device) {
  charge_arrays(items.weight());
  std::vector<Array> rows;
  DType type = bool_;
  for (const Value& item : items.items()) {
    const Array row = to_array(item, dtype, device_inside(item).value_or(device));
    rows.push_back(row);
    dsl::check_same_device("asarray", dsl::node_of(rows[0]), dsl::node_of(row));
    if (row.shape() != rows[0].shape()) {
      fail<ShapeError>("asarray: the lists are ragged; the items have shapes {} and {}",
                       to_string(rows[0].shape()), to_string(row.shape()));
    }
    type = result_type(type, row.dtype());
  }
  for (Array& row : rows) row = expand_dims(astype(row, type));
  return dsl::join(rows, 0);
}

}  // namespace

Array to_array(const Value& value, std::optional<DType> dtype, std::optional<Device> device) {
  if (const auto* array = value.get<Array>()) {
    const Array typed = dtype && *dtype != array->dtype() ? astype(*array, *dtype) : *array;
    return device && *device != array->device() ? typed.to(*device) : typed;
  }
  if (value.is_number()) return asarray(value.scalar(), dtype, device);
  if (!value.is<Sequence>()) {
    fail<TypeError>("expected an array, a number or a list, not {}", describe(value));
  }
  if (const auto inside = device_inside(value)) {
    return stacked(*value.get<Sequence>(), dtype, *inside).to(device.value_or(*inside));
  }
  return from_sequence(value, dtype, device ? *device : default_device());
}

Array to_array_beside(const Value& value, const Array& x) {
  return value.is<Array>() ? *value.get<Array>() : to_array(value, {}, x.device());
}

Array to_index_array(const Value& value, Device device) {
  if (const auto* array = value.get<Array>()) return *array;
  const Array array = to_array(value, {}, device);
  return array.size() == 0 ? astype(array, int64) : array;
}

std::optional<Value> to_number(const Value& value) {
  if (value.is_number()) return value;
  const auto* array = value.get<Array>();
  if (array == nullptr || array->ndim() != 0) return std::nullopt;
  dsl::History::refuse("a parameter that takes a number", *array);
  return jit::visit_type(array->dtype(),
                         [&]<class T>(T /*tag*/) { return Value(Scalar(array->item<T>())); });
}

std::optional<Wide> to_integer(const Value& value) {
  if (const auto* whole = value.get<Whole>()) return whole->value();
  const auto* array = value.get<Array>();
  if (array == nullptr || !jit::is_integer(array->dtype())) return std::nullopt;
  const std::optional<Value> number = to_number(value);
  return number ? number->integer() : std::nullopt;
}

std::int64_t to_int64(Wide value) {
  if (value < 0) return static_cast<std::int64_t>(value);
  return Integer(static_cast<std::uint64_t>(value));
}

}  // namespace ingot::dynamic
