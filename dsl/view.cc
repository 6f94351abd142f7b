#include "dsl/view.h"

#include <algorithm>

#include "jit/fail.h"
#include "runtime/evaluate.h"

namespace ingot {
namespace dsl {
namespace {

void add_slice(View& view, int axis, std::int64_t extent, const Slice& slice) {
  if (slice.step == 0) fail<ArgumentError>("index: the step of a slice is 0");
  const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
  // Going backward, -1 is the place before the first element.
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = extent + low;
  const auto place = [&](std::optional<std::int64_t> end, std::int64_t otherwise) {
    return end ? std::clamp(*end < 0 ? *end + extent : *end, low, high) : otherwise;
  };
  const std::int64_t start = place(slice.start, step > 0 ? low : high);
  const std::int64_t stop = place(slice.stop, step > 0 ? high : low);
  const std::int64_t span = std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0);
  const std::int64_t count = jit::ceil_divide(span, std::abs(step));
  view.start_at(axis, count > 0 ? start : 0);
  view.add_axis(axis, count, count > 1 ? step : 1);
}

}  // namespace

View::View(const Array& source) : source_(node_of(source)) {
  for (int axis = 0; axis < source_.rank(); ++axis) starts_.push_back(0);
}

void View::add_axis(int source_axis, std::int64_t extent, std::int64_t step) {
  shape_.push_back(extent);
  words_[2 * shape_.size() - 2] = source_axis;
  words_[2 * shape_.size() - 1] = step;
}

void View::index_with(int source_axis, const Array& index) {
  check_same_device("index", source_, node_of(index));
  indexed_axes_.push_back(source_axis);
  indices_.push_back(index);
}

jit::Extents View::attributes() {
  std::int64_t* end = std::ranges::copy(starts_, words_.begin() + 2 * shape_.size()).out;
  return {words_.begin(), std::ranges::copy(indexed_axes_, end).out};
}

Array View::with_indices(jit::NodeKind kind, jit::Op op, jit::Extents shape,
                         std::vector<Node*> operands) {
  for (const Array& index : indices_) operands.push_back(&node_of(index));
  return wrap(
      make_node(source_.device(), {kind, op, source_.type(), shape, operands, attributes()}));
}

Array View::build() {
  if (indices_.empty()) return wrap(make_node(jit::NodeKind::view, source_, shape_, attributes()));
  jit::check_shape("index", shape_);
  return with_indices(jit::NodeKind::gather, jit::Op::positive, shape_, {&source_});
}

Array View::scatter(jit::Op op, const Array& value) {
  check_same_device("set", source_, node_of(value));
  if (value.size() == 0) return wrap(NodeRef(source_));
  // The update before this one runs now, when the statement that made it has let go of the old
  // array. So each link of a chain of updates can be done in place.
  if (source_.kind() == jit::NodeKind::scatter) runtime::evaluate(source_);
  return with_indices(jit::NodeKind::scatter, op, source_.shape(), {&source_, &node_of(value)});
}

View basic_index(const Array& x, std::span<const Index> indices) {
  const jit::Extents shape = node_of(x).shape();
  const auto count = [&]<class T>(T /*kind*/) {
    return std::ranges::count_if(
        indices, [](const Index& index) { return std::holds_alternative<T>(index.value()); });
  };
  const std::int64_t used = count(std::int64_t{}) + count(Slice{});
  if (count(ellipsis) > 1) fail<IndexError>("index: there can be only one ellipsis");
  if (used > x.ndim()) {
    fail<IndexError>("index: {} indices are too many for an array of shape {}", used,
                     to_string(shape));
  }

  View view(x);
  int axis = 0;
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&index.value())) {
      if (*position < -shape[axis] || *position >= shape[axis]) {
        fail<IndexError>("index {} is out of range for axis {}, of extent {}", *position, axis,
                         shape[axis]);
      }
      view.start_at(axis, *position < 0 ? *position + shape[axis] : *position);
      ++axis;
    } else if (const auto* slice = std::get_if<Slice>(&index.value())) {
      add_slice(view, axis, shape[axis], *slice);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(index.value())) {
      view.repeat_axis(1);
    } else {
      for (std::int64_t k = used; k < x.ndim(); ++k) view.keep_axis(axis++);
    }
  }
  while (axis < x.ndim()) view.keep_axis(axis++);
  return view;
}

}  // namespace dsl

Array Array::operator()(std::span<const Index> indices) const {
  return dsl::basic_index(*this, indices).build();
}

}  // namespace ingot
