// Everything in which CUDA C++ and OpenCL C differ. `$name` in a text is a blank that its user
// fills.
#pragma once

#include <array>
#include <string_view>

namespace ingot::c_family {

/// A text for each of float32 and float64.
using PerFloat = std::array<std::string_view, 2>;

struct Dialect {
  using Text = std::string_view;

  /// Lines that all source needs, that float64 needs, and that 64-bit atomics need.
  Text pragma;
  Text float64_pragma;
  Text atomics64_pragma;

  /// From int8 to uint64, in the order of `DType`.
  std::array<Text, 8> integers;
  /// The type of `$count` elements that move as one, and what defines it.
  Text vector;
  Text vector_definition;

  /// What precedes the name of the kernel, and the type of a helper function.
  Text entry;
  Text function;
  /// What precedes the type of a pointer to each kind of memory, and of a shared array.
  Text global_pointer;
  Text shared_pointer;
  Text shared_array;
  /// Whether a buffer's offset is an argument of its own.
  bool takes_offsets;

  Text lane;
  Text group;
  Text barrier;
  /// That for a group which shares its warp, of which `$mask` marks its lanes.
  Text warp_barrier;

  /// What a math function's name ends with for float32.
  Text float32_suffix;
  /// Functions that keep a sum, difference or product from being contracted, if that takes any.
  PerFloat add;
  PerFloat subtract;
  PerFloat multiply;
  PerFloat to_bits;
  PerFloat from_bits;
  Text half_conversions;
  Text bfloat_conversion;

  /// For 32 and 64 bits.
  std::array<Text, 2> atomic_add;
  std::array<Text, 2> compare_and_swap;
  /// Whether `atomic_add` takes floats. It may then flush float32's subnormals.
  bool adds_floats;
  /// How many neighbouring lanes can shuffle values among themselves, or 0.
  int warp;
};

}  // namespace ingot::c_family
