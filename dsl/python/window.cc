#include "dsl/python/window.h"

#include <ingot/creation.h>
#include <ingot/views.h>

#include <algorithm>
#include <ranges>

#include "dsl/ops/update.h"

namespace ingot::python {
namespace {

const std::shared_ptr<runtime::Storage>& no_memory() {
  static const auto* const storage =
      new std::shared_ptr(std::make_shared<runtime::Storage>(runtime::Site(), 0));
  return *storage;
}

}  // namespace

Shape Window::order() const {
  Shape axes;
  for (int axis = 0; axis < shape.size(); ++axis) axes.push_back(axis);
  std::ranges::sort(axes, {},
                    [&](std::int64_t axis) { return std::pair(-std::abs(strides[axis]), axis); });
  return axes;
}

bool Window::is_dense() const {
  return runtime::has_distinct_elements(shape, strides) &&
         span().shape[0] == jit::element_count(shape);
}

Window Window::span() const {
  const runtime::Interval reach = runtime::Footprint{{nullptr, offset}, 1, shape, strides}.reach();
  return {reach.size(), 1, reach.begin};
}

Window Window::with_least_gaps() const {
  Window least = {shape, strides};
  // The strides with which the next axis would leave no gap: here, and in the result.
  std::int64_t own = 1;
  std::int64_t next = 1;
  for (const Shape axes = order(); const std::int64_t axis : std::views::reverse(axes)) {
    if (shape[axis] == 1) continue;
    next += std::abs(strides[axis]) != own;
    least.strides[axis] = strides[axis] < 0 ? -next : next;
    own = std::abs(strides[axis]) * shape[axis];
    next *= shape[axis];
  }
  return least;
}

Window Window::without_parts() const {
  if (part == Part::whole) return *this;
  Window reals = {shape, strides, 2 * offset + (part == Part::imag)};
  for (std::int64_t& stride : reals.strides) stride *= 2;
  return reals;
}

Window Window::part_at(const dsl::Selection& chosen) const {
  const bool is_empty = jit::element_count(chosen.shape) == 0;
  return {chosen.shape, chosen.view.strides_on(strides),
          offset + (is_empty ? 0 : chosen.view.offset_on(strides)), part};
}

Array Window::probe(Device device) const {
  return dsl::wrap(dsl::Node::evaluated(runtime::Device::of(device), int8, shape,
                                        {no_memory(), offset, strides}));
}

std::optional<Window> Window::find(const Array& result) const {
  const runtime::Placement* const placement = dsl::node_of(result).placement();
  if (placement == nullptr || placement->storage != no_memory()) return std::nullopt;
  return Window{result.shape(), placement->strides, placement->offset, part};
}

Shape common_order(std::span<const Window> operands, int rank) {
  const auto step_along = [&](const Window& x, std::int64_t axis) {
    const std::int64_t own = axis + x.shape.size() - rank;
    return own >= 0 && x.shape[own] > 1 ? std::abs(x.strides[own]) : 0;
  };
  Shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  for (int axis = rank - 2; axis >= 0; --axis) {
    int place = axis;
    for (int inner = axis + 1; inner < rank; ++inner) {
      bool is_passed = false;
      bool is_barred = false;
      for (const Window& x : operands) {
        const std::int64_t own = step_along(x, axis);
        const std::int64_t other = step_along(x, order[inner]);
        if (own != 0 && other != 0) (own < other ? is_passed : is_barred) = true;
      }
      if (is_barred) break;
      if (is_passed) place = inner;
    }
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.begin() + place + 1);
  }
  return order;
}

Window dense_window(const Shape& shape, const Shape& order) {
  Window window = {shape, shape};
  std::int64_t stride = 1;
  for (const std::int64_t axis : std::views::reverse(order))
    window.strides[axis] = std::exchange(stride, stride * std::max<std::int64_t>(shape[axis], 1));
  return window;
}

std::optional<dsl::View> view_within(const Array& held, const Window& outer, const Window& inner) {
  const Shape order = outer.order();
  std::optional<dsl::View> view(held);
  // The lowest and the highest position that it reaches along each axis.
  Shape low = outer.shape;
  std::int64_t rest = inner.offset - outer.span().offset;
  for (const std::int64_t axis : order) {
    const std::int64_t stride = outer.strides[axis];
    const std::int64_t steps = outer.shape[axis] > 1 ? rest / std::abs(stride) : 0;
    rest -= steps * std::abs(stride);
    low[axis] = stride < 0 ? outer.shape[axis] - 1 - steps : steps;
    view->start_at(static_cast<int>(axis), low[axis]);
  }
  Shape high = low;
  for (int k = 0; k < inner.shape.size(); ++k) {
    const std::int64_t extent = inner.shape[k];
    if (extent == 1 || inner.strides[k] == 0) {
      view->repeat_axis(extent);
      continue;
    }
    const std::int64_t* const axis = std::ranges::find_if(order, [&](std::int64_t each) {
      return outer.shape[each] > 1 && inner.strides[k] % outer.strides[each] == 0;
    });
    if (axis == order.end()) return std::nullopt;
    const std::int64_t step = inner.strides[k] / outer.strides[*axis];
    (step < 0 ? low : high)[*axis] += step * (extent - 1);
    if (low[*axis] < 0 || high[*axis] >= outer.shape[*axis]) return std::nullopt;
    view->add_axis(static_cast<int>(*axis), extent, step);
  }
  return view;
}

Array flattened(const Array& held, const Window& outer) {
  if (!outer.is_dense()) {
    const Array blank = zeros(outer.span().shape, held.dtype(), held.device());
    return dsl::put(*view_within(blank, outer.span(), outer), held);
  }
  dsl::View view(held);
  for (const std::int64_t axis : outer.order()) {
    const bool is_reversed = outer.strides[axis] < 0;
    view.start_at(static_cast<int>(axis), is_reversed ? outer.shape[axis] - 1 : 0);
    view.add_axis(static_cast<int>(axis), outer.shape[axis], is_reversed ? -1 : 1);
  }
  return reshape(view.is_whole() ? held : view.build(), -1);
}

}  // namespace ingot::python
