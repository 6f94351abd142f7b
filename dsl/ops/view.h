// Describes a view, a gather or a scatter, one axis at a time. The source must outlive it.
#pragma once

#include <ingot/array.h>

#include <array>
#include <vector>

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
  /// Whether it is the source as it stands.
  [[nodiscard]] bool is_whole() const;
  Array build();

  /// Adds an array to the position along an axis of the source, which no other axis steps along. It
  /// is int32 or int64, is in range (see `checked_index`), and broadcasts to the finished `shape`.
  /// Give it room with `repeat_axis`. Then `build` makes a gather.
  void index_with(int source_axis, const Array& index);
  /// The source with `value`, which has its type and this view's shape, put (`positive`) or added
  /// (`add`) at the view's elements. Putting through
  /// repeated indices may mix the parts of complex values.
  Array scatter(jit::Op op, const Array& value);

 private:
  /// In the form of `jit::ViewAttributes`.
  [[nodiscard]] jit::Extents attributes();

  Node& source_;
  Shape shape_;
  Shape starts_;
  Shape indexed_axes_;
  std::vector<Array> indices_;
  std::array<std::int64_t, std::size_t{4} * max_rank> words_;
};

}  // namespace ingot::dsl
