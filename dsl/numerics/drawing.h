// The checks that every distribution makes.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <span>
#include <string_view>

// The namespace is a public one, but the library must not export these.
#pragma GCC visibility push(hidden)
namespace ingot::random {

/// Checks a call's shape and parameters, and gives the device of its result.
Device checked_device(std::string_view caller, const Shape& shape,
                      std::span<const Operand> parameters, std::optional<Device> device);

/// The type that was asked for, or else the parameters' own if that is floating, or else float64.
DType floating_result(std::string_view caller, std::span<const Operand> parameters,
                      std::optional<DType> dtype);

}  // namespace ingot::random
#pragma GCC visibility pop
