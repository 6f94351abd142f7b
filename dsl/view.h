// Describes a view one axis at a time.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <array>
#include <span>

#include "dsl/node.h"

namespace ingot::dsl {

class View {
 public:
  explicit View(const Array& source);

  /// Adds an axis that takes `step` along an axis of the source.
  void add_axis(int source_axis, std::int64_t extent, std::int64_t step = 1);
  /// Adds an axis of the source, whole.
  void keep_axis(int source_axis) { add_axis(source_axis, source_.shape()[source_axis]); }
  /// Adds an axis along which the elements repeat.
  void repeat_axis(std::int64_t extent) { add_axis(0, extent, 0); }
  void start_at(int source_axis, std::int64_t start) { starts_[source_axis] = start; }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// In the form of `jit::ViewAttributes`.
  [[nodiscard]] jit::Extents attributes();
  Array build();

 private:
  Node& source_;
  Shape shape_;
  Shape starts_;
  std::array<std::int64_t, 3 * max_rank> words_;
};

/// The view that integers, slices, `newaxis` and `ellipsis` choose.
View basic_index(const Array& x, std::span<const Index> indices);

}  // namespace ingot::dsl
