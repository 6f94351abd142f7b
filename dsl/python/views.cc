// The functions that give views.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>
#include <nanobind/stl/vector.h>

#include "dsl/ops/update.h"
#include "dsl/python/values.h"
#include "jit/support/types.h"

namespace ingot::python {
namespace {

using dynamic::Value;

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
  for (std::int64_t k = 0; k < values.get<dynamic::Sequence>()->size(); ++k)
    views.append(one((*values.get<dynamic::Sequence>())[k], (*places.get<dynamic::Sequence>())[k]));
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

nb::object linked_view(nb::handle base, Array value, std::function<Array(const Array& whole)> read,
                       std::function<Array(const Array& whole, const Array& next)> write,
                       bool is_same_memory) {
  nb::object view = to_python(std::move(value));
  const auto write_through = [write = std::move(write),
                              owner = nb::borrow(base)](const Array& next) {
    object_of(owner).update([&](const Array& old) { return write(old, next); });
  };
  object_of(view).link(
      {object_of(base), std::move(read), write_through, object_of(base).peek(), is_same_memory});
  return view;
}

void set_shape(nb::handle object, nb::handle shape) {
  const nb::object view = object.attr("reshape")(shape);
  if (!object_of(view).is_related_to(object_of(object)) && object_of(view).peek().size() > 0)
    throw nb::attribute_error("the array's strides do not allow that shape in place; use reshape");
  object_of(object).take_place_of(object_of(view));
}

nb::object strides_of(Object& x) {
  x.keeps_gaps = true;
  const Window window = x.window().without_parts();
  nb::list strides;
  for (const std::int64_t stride : window.strides)
    strides.append(stride * jit::bytes_of(x.peek().dtype()));
  return nb::tuple(strides);
}

nb::object base_of(Object& x) {
  Object* const owner = x.owner();
  if (owner == &x) return nb::none();
  return owner != nullptr ? nb::find(*owner) : new_array(x, Object::All{});
}

void bind_views(nb::module_& module) {
  module.def("diagonals", diagonals);
  module.def("may_overlap", &Object::may_overlap);
  module.def("are_related", &Object::is_related_to);
  module.def("is_row_major", [](Object& x) {
    const Window window = x.window();
    return window.part == Window::Part::whole && jit::is_row_major(window.shape, window.strides);
  });
  module.def("check_writable", &Object::check_writable);
  module.def("is_writable", [](const Object& x) { return x.is_writable; });
  module.def("set_writable", &Object::set_writable);
  module.def("reinterpreted", [](nb::handle x, DType type) {
    const auto read = [type, shape = object_of(x).peek().shape()](const Array& whole) {
      return reshape(bitcast(dsl::as_value(whole), type), shape);
    };
    if (object_of(x).is_scalar) return to_python(read(array_of(x)));
    const auto write = [](const Array& whole, const Array& next) {
      return reshape(bitcast(next, whole.dtype()), whole.shape());
    };
    return linked_view(x, read(array_of(x)), read, write, !object_of(x).repeats_elements());
  });
  module.def("update", [](Object& x, nb::handle change) {
    x.update([&](const Array& old) {
      return dsl::fitted_to("update", old, array_of(change(to_new_array(dsl::as_value(old)))));
    });
  });
  module.def("order", [](Object& x) { return to_python(Value(x.window().order())); });
  module.def("lie_in_order", [](Object& x, const std::vector<std::int64_t>& order) {
    if (x.is_turned() || !std::ranges::is_sorted(order))
      x.lay_out(dense_window(x.shape(), std::span(order)));
  });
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
