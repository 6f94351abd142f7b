// The functions that give views.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <nanobind/stl/vector.h>

#include "dsl/python/values.h"
#include "jit/types.h"

namespace ingot::python {
namespace {

using text::Value;

nb::object view_or_copy(Object& base, const Array& value, const std::optional<Window>& window,
                        bool writable) {
  if (window && !base.is_scalar) return new_array(base, *window, value, writable);
  if (base.memory() == Memory::shared) eval(value);
  nb::object copy = to_python(value);
  object_of(copy).is_scalar = false;
  object_of(copy).is_writable = writable;
  return copy;
}

/// `value` has the elements of `x` at which the positions along each group of axes are equal.
nb::object diagonals(Object& x, const std::vector<std::vector<int>>& groups, const Array& value,
                     bool writable) {
  const Window whole = x.window();
  Window window = {value.shape(), {}, whole.offset, whole.part};
  for (const std::vector<int>& group : groups) {
    std::int64_t stride = 0;
    for (const int axis : group) stride += whole.strides[axis];
    window.strides.push_back(stride);
  }
  return view_or_copy(x, value, window, writable);
}

/// What decides whether its reshapes are views: a bit for each axis that does not run on into the
/// one before. For a scalar, -1.
int layout(Object& x) {
  if (x.is_scalar) return -1;
  if (x.is_plain()) return 0;
  const Window window = x.window();
  int breaks = 0;
  for (std::int64_t axis = 0, before = -1; axis < window.shape.size(); ++axis) {
    if (window.shape[axis] <= 1) continue;
    if (before >= 0 && window.strides[before] != window.strides[axis] * window.shape[axis])
      breaks |= 1 << axis;
    before = axis;
  }
  return breaks;
}

}  // namespace

nb::object view_of(Object& base, const std::function<Value(const Array&)>& function,
                   bool writable) {
  const Array x = base.peek();
  const Value values = function(x);
  const Window whole = base.window();
  const Value places = function(whole.probe(x.device()));
  const auto one = [&](const Value& value, const Value& place) {
    return view_or_copy(base, *value.get<Array>(), whole.find(*place.get<Array>()), writable);
  };
  if (values.is<Array>()) return one(values, places);
  nb::list views;
  for (std::int64_t k = 0; k < values.get<text::Sequence>()->size(); ++k)
    views.append(one((*values.get<text::Sequence>())[k], (*places.get<text::Sequence>())[k]));
  return nb::tuple(views);
}

nb::object part_of(nb::handle object, Window::Part part) {
  Object& base = object_of(object);
  const Array x = base.peek();
  const bool is_real = part == Window::Part::real;
  if (!jit::is_complex(x.dtype()) && is_real) return nb::borrow(object);
  if (!jit::is_complex(x.dtype()) || base.is_scalar) {
    nb::object copy = to_python(is_real                      ? real(x)
                                : jit::is_complex(x.dtype()) ? imag(x)
                                                             : zeros_like(x));
    object_of(copy).is_scalar = base.is_scalar;
    object_of(copy).is_writable = false;
    return copy;
  }
  Window window = base.window();
  window.part = part;
  return new_array(base, window, is_real ? real(x) : imag(x), true);
}

void bind_views(nb::module_& module) {
  module.def("diagonals", diagonals);
  module.def("may_overlap", &Object::may_overlap);
  module.def("are_related", &Object::is_related_to);
  module.def("check_writable", &Object::check_writable);
  module.def("forbid_writes", [](Object& x) { x.is_writable = false; });
  module.def("layout", layout);
  module.def("lie_like", [](Object& x, Object& model, bool with_gaps) {
    // To ask a plain one for its window would read it, and a trace would take that for a capture.
    if (model.is_plain()) return;
    const Window window = model.window();
    if (!runtime::has_distinct_elements(window.shape, window.strides)) return;
    if (with_gaps) x.lay_out({window.shape, window.strides});
    if (!with_gaps && model.is_turned()) x.lay_out(dense_window(window.shape, window.order()));
  });
  module.def("is_scalar", [](const Object& x) { return x.is_scalar; });
  module.def("is_lent", [](Object& x) { return x.memory() != Memory::own; });
  module.def("is_unchanged", [](Object& x, Object& copy) {
    return &dsl::node_of(x.peek()) == &dsl::node_of(copy.peek());
  });
}

}  // namespace ingot::python
