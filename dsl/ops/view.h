// Describes a view, a gather or a scatter, one axis at a time. The source must outlive it.
#pragma once

#include <ingot/array.h>

#include <array>
#include <vector>

#include "dsl/core/node.h"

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
  void start_at(int source_axis, std::int64_t start) { view().starts[source_axis] = start; }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const jit::ViewAttributes& attributes() const {
    return std::get<jit::ViewAttributes>(attributes_);
  }
  /// Whether it is the source as it stands.
  [[nodiscard]] bool is_whole() const;
  Array build();

  /// Adds an array to the position along an axis of the source, which no other axis steps along. It
  /// is int32 or int64, is in range (see `checked_index`), and broadcasts to the finished `shape`.
  /// Give it room with `repeat_axis`. Then `build` makes a gather.
  void index_with(int source_axis, const Array& index);
  /// The source with `value`, which has its type and this view's shape, put (`positive`) at the
  /// view's elements, or combined with them. Putting through repeated indices may mix the parts of
  /// complex values.
  Array scatter(jit::Op op, const Array& value);

 private:
  [[nodiscard]] jit::ViewAttributes& view() { return std::get<jit::ViewAttributes>(attributes_); }

  Node& source_;
  Shape shape_;
  jit::Attributes attributes_{std::in_place_type<jit::ViewAttributes>};
  std::vector<Array> indices_;
};

}  // namespace ingot::dsl
