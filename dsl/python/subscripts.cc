// Reading and writing through square brackets.
#include <deque>

#include "dsl/python/values.h"
#include "dsl/text/access.h"
#include "dsl/text/convert.h"
#include "jit/fail.h"
#include "jit/types.h"

namespace ingot::python {
namespace {

using text::Value;

/// What stands between the brackets.
class Key {
 public:
  Key(nb::handle key, const Array& indexed) : device_(indexed.device()) {
    if (!PyTuple_Check(key.ptr())) {
      add(key);
    } else if (nb::len(key) == 0) {
      entries.push_back({&values_.emplace_back(ellipsis)});
    } else {
      for (const nb::handle entry : key) add(entry);
    }
  }

  /// Whether it has no arrays; or if they are allowed, none but scalars.
  [[nodiscard]] bool is_basic(bool allow_scalars = false) const {
    return arrays_ == (allow_scalars ? scalars_ : 0);
  }

  Key& read_scalars() {
    for (Value& value : values_) value = value.is<Array>() ? *text::to_number(value) : value;
    arrays_ = scalars_ = 0;
    return *this;
  }

  std::vector<text::Entry> entries;
  bool has_ellipsis = false;

 private:
  void add(nb::handle entry) {
    if (PySlice_Check(entry.ptr())) {
      const auto* const slice = reinterpret_cast<PySliceObject*>(entry.ptr());
      return entries.push_back({end(slice->start), end(slice->stop), end(slice->step)});
    }
    Value value = Converter(device_).try_convert(entry);
    if (value.is<bool>()) value = text::to_array(value, {}, device_);
    if (value.is<text::Sequence>()) value = text::to_index_array(value, device_);
    const auto* const array = value.get<Array>();
    if (array != nullptr
            ? jit::kind_of(array->dtype()) > jit::Kind::integer
            : !value.is<text::Whole>() && !value.is<text::None>() && !value.is<Ellipsis>())
      fail<IndexError>(
          "an index is an integer, a slice, None, ..., or an array or a list of integers or bools; "
          "not {}",
          nb::repr(entry).c_str());
    // NumPy's scalars are checked at once, as Python's are.
    if (array != nullptr && !is_array(entry) && array->ndim() == 0 && array->dtype() != bool_)
      value = *text::to_number(value);
    has_ellipsis |= value.is<Ellipsis>();
    arrays_ += value.is<Array>();
    scalars_ += is_array(entry) && object_of(entry).is_scalar && array->dtype() != bool_;
    entries.push_back({&values_.emplace_back(std::move(value))});
  }

  const Value* end(PyObject* given) {
    if (given == Py_None) return &values_.emplace_back(text::None{});
    const Py_ssize_t clamped = PyNumber_AsSsize_t(given, nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return &values_.emplace_back(text::Whole(clamped));
  }

  Device device_;
  std::deque<Value> values_;
  int arrays_ = 0;
  int scalars_ = 0;
};

/// What a basic key chooses.
Window window_at(Object& base, const Key& key, Device device) {
  const Window whole = base.window();
  return *whole.find(*text::subscript(whole.probe(device), key.entries).get<Array>());
}

nb::object read(Object& base, nb::handle given) {
  const Array x = base.peek();
  Key key(given, x);
  Array result = *text::subscript(x, key.entries).get<Array>();
  if (result.ndim() == 0 && !key.has_ellipsis && key.is_basic())
    return to_python(std::move(result));
  const bool is_view =
      !base.is_scalar && (result.ndim() > 0 || key.has_ellipsis) && key.is_basic(true);
  // Where a position cannot be read there is no view, and so there must be no write.
  const bool can_read =
      runtime::Trace::current() == nullptr && dsl::node_of(x).device().has_values();
  if (is_view && (key.is_basic() || can_read)) {
    if (!key.is_basic()) result = *text::subscript(x, key.read_scalars().entries).get<Array>();
    return new_array(base, window_at(base, key, x.device()), std::move(result), true);
  }
  if (base.memory() == Memory::shared) {
    const bool keeps_operand = !can_read || dsl::History::is_any_open();
    keeps_operand ? void(result = *text::subscript(base.operand(), key.entries).get<Array>())
                  : eval(result);
  }
  nb::object copy = to_python(std::move(result));
  object_of(copy).is_writable = !is_view;
  object_of(copy).is_scalar &= !key.has_ellipsis;
  return copy;
}

void write(nb::handle self, nb::handle given, nb::handle value) {
  Object& base = object_of(self);
  Converter converter;
  const Array model = base.peek();
  converter.note(model);
  const Key key(given, model);
  std::optional<Window> part;
  const bool may_be_view = is_array(value) && object_of(value).may_overlap(base);
  if (key.is_basic() && (may_be_view || !base.is_whole()))
    part = window_at(base, key, model.device());
  // `a[k] += b` ends by assigning the view that it has already written through.
  if (part && may_be_view && base.is_writable && object_of(value).is_view_at(base, *part)) return;

  const Value next = converter.convert(value);
  converter.finish();
  const Value all = ellipsis;
  const text::Entry everything[] = {{&all}};
  if (base.is_whole()) part.reset();
  const auto change = [&](const Array& old) {
    return *text::update(old,
                         part ? std::span<const text::Entry>(everything) : std::span(key.entries),
                         next, nullptr)
                .get<Array>();
  };
  base.update(change, part ? &*part : nullptr);
}

}  // namespace

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded<PyObject*>(nullptr, [&] { return read(object_of(self), key).release().ptr(); });
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(-1, [&] {
    if (value == nullptr) fail<ArgumentError>("the elements of an array cannot be deleted");
    write(self, key, value);
    return 0;
  });
}

}  // namespace ingot::python
