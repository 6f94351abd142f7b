// Reading and writing through square brackets.
#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <algorithm>
#include <deque>

#include "dsl/dynamic/convert.h"
#include "dsl/dynamic/subscripts.h"
#include "dsl/ops/indexing.h"
#include "dsl/python/deferred.h"
#include "dsl/python/elements.h"
#include "dsl/python/local.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::python {
namespace {

using dynamic::Value;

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
    for (Value& value : values_) value = value.is<Array>() ? *dynamic::to_number(value) : value;
    arrays_ = scalars_ = 0;
    return *this;
  }

  std::vector<dynamic::Entry> entries;
  bool has_ellipsis = false;

 private:
  void add(nb::handle entry) {
    if (PySlice_Check(entry.ptr())) {
      const auto* const slice = reinterpret_cast<PySliceObject*>(entry.ptr());
      return entries.push_back({end(slice->start), end(slice->stop), end(slice->step)});
    }
    Value value = Converter(device_).try_convert(entry);
    if (value.is<bool>()) value = dynamic::to_array(value, {}, device_);
    if (value.is<dynamic::Sequence>()) value = dynamic::to_index_array(value, device_);
    const auto* const array = value.get<Array>();
    if (array != nullptr
            ? jit::kind_of(array->dtype()) > jit::Kind::integer
            : !value.is<dynamic::Whole>() && !value.is<dynamic::None>() && !value.is<Ellipsis>())
      fail<IndexError>(
          "an index is an integer, a slice, None, ..., or an array or a list of integers or bools; "
          "not {}",
          nb::repr(entry).c_str());
    // NumPy's scalars are checked at once, as Python's are.
    if (array != nullptr && !is_array(entry) && array->ndim() == 0 && array->dtype() != bool_)
      value = *dynamic::to_number(value);
    has_ellipsis |= value.is<Ellipsis>();
    arrays_ += value.is<Array>();
    scalars_ += is_array(entry) && object_of(entry).is_scalar && array->dtype() != bool_;
    entries.push_back({&values_.emplace_back(std::move(value))});
  }

  const Value* end(PyObject* given) {
    if (given == Py_None) return &values_.emplace_back(dynamic::None{});
    const Py_ssize_t clamped = PyNumber_AsSsize_t(given, nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return &values_.emplace_back(dynamic::Whole(clamped));
  }

  Device device_;
  std::deque<Value> values_;
  int arrays_ = 0;
  int scalars_ = 0;
};

Array chosen(const Array& x, const Key& key) {
  return *dynamic::subscript(x, key.entries).get<Array>();
}

/// What a basic key chooses.
Window window_at(Object& base, const Key& key, Device device) {
  const Window whole = base.window();
  return *whole.find(chosen(whole.probe(device), key));
}

Array assigned(const Array& old, const Key& key, const Value& next) {
  return *dynamic::update(old, key.entries, next, nullptr).get<Array>();
}

Array overwritten(const Array& old, const Value& next) {
  const Value all = ellipsis;
  return *dynamic::update(old, std::array{dynamic::Entry{&all}}, next, nullptr).get<Array>();
}

/// One element of an evaluated array gets memory of its own, or it would keep all the others alive
/// and from being updated in place.
Array apart(Array element) {
  const dsl::Node& node = dsl::node_of(element);
  const runtime::Placement* const placement = node.placement();
  if (placement == nullptr || !node.device().is_host() || !can_read(element) ||
      dsl::History::follows(element))
    return element;
  const runtime::Site site = runtime::nearest_site(*placement->storage, node.device());
  if (!site.device().is_host()) return element;
  return array((site + placement->offset * node.element_bytes()).address(), {}, node.type(),
               element.device());
}

/// A view at a position that cannot be read. Its key is applied again for each read and write.
nb::object view_at_unknown(nb::handle self, nb::handle given, Array value) {
  const auto key = std::make_shared<const Key>(given, value);
  return linked_view(
      self, std::move(value),
      [key](const Array& whole) { return dsl::as_value(chosen(whole, *key)); },
      [key](const Array& whole, const Array& next) { return assigned(whole, *key, next); });
}

/// Null if it takes more than this.
nb::object read_plainly(Object& base, std::span<const Index> indices) {
  if (base.is_scalar || base.whole_value() == nullptr) return {};
  const Array x = base.peek();
  if (base.whole_value() == nullptr) return {};
  dsl::Node& node = dsl::node_of(x);
  const dsl::Selection chosen = dsl::select_basic(node.shape(), indices);
  if (chosen.shape.empty()) return {};
  const Window window = base.window().part_at(chosen);
  return new_array(base, window,
                   dsl::wrap(dsl::make_node(jit::NodeKind::view, node, chosen.shape, chosen.view)),
                   true);
}

/// Whether the key chooses one element, or a few of an update that is itself quick to run. What is
/// done with those is then done on the spot.
bool repays_evaluating(Object& base, std::span<const Index> indices) {
  constexpr std::int64_t small_base = 1 << 16;
  if (std::ssize(indices) == base.rank() && std::ranges::all_of(indices, dsl::holds<std::int64_t>))
    return true;
  if (base.is_scalar || base.whole_value() == nullptr) return false;
  const dsl::Node& node = dsl::node_of(*base.whole_value());
  return node.placement() == nullptr && node.kind() == jit::NodeKind::scatter && !node.may_fail() &&
         node.size() <= small_base &&
         jit::element_count(dsl::select_basic(base.shape(), indices).shape) <= most_on_the_spot;
}

nb::object read(nb::handle self, nb::handle given) {
  Object& base = object_of(self);
  if (const PlainKey plain(given.ptr()); plain) {
    if (repays_evaluating(base, plain.indices()) && settle(base)) {
      if (nb::object part = read_on_the_spot(base, given.ptr()); part.is_valid()) return part;
    }
    if (nb::object result = read_plainly(base, plain.indices()); result.is_valid()) return result;
  }
  if (nb::object result = defer_read(base, given.ptr()); result.is_valid()) return result;
  const Array x = base.peek();
  if (const PlainOperand mask(given.ptr());
      mask && (*mask).array() != nullptr && (*mask).array()->ndim() > 0 &&
      (*mask).array()->dtype() == bool_ && base.memory() == Memory::own)
    return to_python(settled_if_small(x(*(*mask).array())));
  Key key(given, x);
  Array result = chosen(x, key);
  const bool is_element = result.ndim() == 0 && !key.has_ellipsis;
  if (!is_element && !base.is_scalar && key.is_basic(true)) {
    if (!key.is_basic() && !can_read(x)) return view_at_unknown(self, given, std::move(result));
    if (!key.is_basic()) result = chosen(x, key.read_scalars());
    return new_array(base, window_at(base, key, x.device()), std::move(result), true);
  }
  if (base.memory() == Memory::shared && !dsl::node_of(result).is_guarded()) {
    const bool keeps_operand = !can_read(x) || dsl::History::is_any_open();
    keeps_operand ? void(result = chosen(base.operand(), key)) : eval(result);
  }
  nb::object copy = to_python(is_element ? apart(std::move(result)) : std::move(result));
  object_of(copy).is_scalar = is_element;
  return copy;
}

bool write_plainly(Object& base, nb::handle given, nb::handle value) {
  if (base.is_scalar || base.whole_value() == nullptr) return false;
  const PlainKey key(given.ptr());
  if (!key) return false;
  // NumPy's float64 promotes otherwise than Python's float, but is stored alike.
  if (PyFloat_Check(value.ptr()))
    return write_part(base, key.indices(), PyFloat_AS_DOUBLE(value.ptr()));
  if (is_array(value) && object_of(value).is_related_to(base)) return false;
  if (dsl::node_of(*base.whole_value()).type() == bool_) {
    if (PyLong_Check(value.ptr()))
      return write_part(base, key.indices(), PyObject_IsTrue(value.ptr()) != 0);
    if (is_array(value) && object_of(value).peek().dtype() != bool_) return false;
  }
  const PlainOperand operand(value.ptr());
  return operand && write_part(base, key.indices(), *operand);
}

void write(nb::handle self, nb::handle given, nb::handle value) {
  Object& base = object_of(self);
  if (write_deferred(base, given.ptr(), value.ptr())) return;
  end_deferrals();
  if (write_plainly(base, given, value)) return;
  Converter converter;
  const Array model = base.peek();
  converter.note(model);
  const Key key(given, model);
  std::optional<Window> part;
  const bool may_be_view = is_array(value) && object_of(value).is_related_to(base);
  if (key.is_basic() && (may_be_view || !base.is_whole()))
    part = window_at(base, key, model.device());
  if (part && may_be_view) {
    // `a[k] += b` ends by assigning the view that it has already written through.
    if (base.is_writable && object_of(value).is_view_at(base, *part)) return;
    if (PyLong_Check(given.ptr()))
      nb::module_::import_("ingot._protocols").attr("refuse_shuffle")();
  }

  Value next = converter.convert(value);
  converter.finish();
  if (model.dtype() == bool_ && !next.is<bool>()) {
    const Array given = dynamic::to_array(next, {}, model.device());
    next = jit::is_integer(given.dtype()) ? astype(given, bool_) : given;
  }
  const Change overwrite = [&](const Array& old) { return overwritten(old, next); };
  if (part && !base.is_whole()) return base.update(overwrite, &*part);
  // Another thread may lend the array out during an attempt.
  while (base.memory() == Memory::own || !dsl::node_of(model).device().is_host()) {
    if (base.try_update([&](const Array& old) { return assigned(old, key, next); })) return;
  }
  base.update_scattered([&](const Array& whole) { return chosen(whole, key); }, overwrite);
}

}  // namespace

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded<PyObject*>(nullptr, [&] {
    nb::object result = read_on_the_spot(own_object(self), key);
    return (result.is_valid() ? std::move(result) : read(self, key)).release().ptr();
  });
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(-1, [&] {
    if (value == nullptr) fail<ArgumentError>("the elements of an array cannot be deleted");
    if (!write_on_the_spot(own_object(self), key, value)) write(self, key, value);
    return 0;
  });
}

}  // namespace ingot::python
