#include "dsl/view.h"

#include <algorithm>

#include "jit/fail.h"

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

jit::Extents View::attributes() {
  return {words_.begin(), std::ranges::copy(starts_, words_.begin() + 2 * shape_.size()).out};
}

Array View::build() { return wrap(make_node(jit::NodeKind::view, source_, shape_, attributes())); }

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
