// Between dynamic values and the library's types.
#pragma once

#include <cstdint>
#include <optional>

#include "dsl/dynamic/value.h"

namespace ingot::dynamic {

/// NumPy's `asarray`: of an array, a number, or nested sequences of these.
Array to_array(const Value& value, std::optional<DType> dtype = {},
               std::optional<Device> device = {});

/// An array as it is, or anything else on the device of `x`.
Array to_array_beside(const Value& value, const Array& x);

/// As `to_array`, for positions along an axis: an empty list holds integers.
Array to_index_array(const Value& value, Device device);

/// The value if it is a number, or the element of an array of rank 0, which this evaluates.
std::optional<Value> to_number(const Value& value);

/// The same for an integer. Unlike Python, it does not take a bool for one.
std::optional<Wide> to_integer(const Value& value);

/// An extent, index or axis.
std::int64_t to_int64(Wide value);

}  // namespace ingot::dynamic
