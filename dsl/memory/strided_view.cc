#include <fmt/format.h>
#include <ingot/borrow.h>
#include <ingot/strided_view.h>

#include <algorithm>
#include <ostream>

#include "dsl/ops/indexing.h"
#include "jit/support/fail.h"

namespace ingot {

Strides Layout::strides_for(const Shape& shape) const {
  jit::check_shape("layout", shape);
  if (!strides_) return jit::strides_in(order_, shape);
  if (strides_->size() != shape.size()) {
    fail<ShapeError>("layout: strides {} do not have one for each axis of shape {}",
                     to_string(*strides_), to_string(shape));
  }
  double span = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    span += std::abs(static_cast<double>((*strides_)[axis])) *
            static_cast<double>(std::max<std::int64_t>(shape[axis] - 1, 1));
  }
  if (span > static_cast<double>(jit::most_elements)) {
    fail<ShapeError>("layout: shape {} with strides {} spans more than 2^58 elements",
                     to_string(shape), to_string(*strides_));
  }
  return *strides_;
}

namespace detail {

Window::Window(const void* data, DType dtype, const Shape& shape, const Layout& layout)
    : data(data), dtype(dtype), shape(shape), strides(layout.strides_for(shape)) {
  if (data == nullptr && size() > 0) fail<ArgumentError>("StridedView: the pointer is null");
}

std::int64_t Window::size() const { return jit::element_count(shape); }

bool Window::is_contiguous(Order order) const { return jit::is_contiguous(order, shape, strides); }

void Window::require_contiguous() const {
  if (is_contiguous(row_major) || is_contiguous(column_major)) return;
  fail<ShapeError>("span: shape {} with strides {} is not contiguous; iterate, or use to_vector",
                   to_string(shape), to_string(strides));
}

// By way of an array, so that the two are indexed by the same rules.
Window Window::slice(std::span<const Index> indices) const {
  if (std::ranges::any_of(indices, dsl::holds<Array>)) {
    fail<TypeError>("slice: an index array gives no view; index borrow(view) instead");
  }
  const Array whole = borrow({.handle = const_cast<void*>(data), .dtype = dtype}, shape, strides);
  const Array part = whole(indices);
  const std::int64_t moved = (part.offset() - whole.offset()) * static_cast<int>(itemsize(dtype));
  return {static_cast<const std::byte*>(data) + moved, dtype, part.shape(), part.strides()};
}

void Window::refuse_index(std::span<const std::int64_t> index) const {
  fail<IndexError>("index {} is not an element of a view of shape {}", to_string(Shape(index)),
                   to_string(shape));
}

std::string Window::text() const {
  return fmt::format("{} view at {}, shape {}, strides {}", to_string(dtype), data,
                     to_string(shape), to_string(strides));
}

std::ostream& operator<<(std::ostream& out, const Window& window) { return out << window.text(); }

}  // namespace detail
}  // namespace ingot
