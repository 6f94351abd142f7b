#include "dsl/python/elements.h"

#include <algorithm>

#include "dsl/ops/indexing.h"
#include "dsl/python/recipes.h"
#include "jit/support/types.h"
#include "runtime/observe/counters.h"

namespace ingot::python {
namespace {

using dsl::Node;
using dsl::node_of;

/// A larger array is better left shared, with a record of what each update has overwritten.
constexpr std::int64_t most_copied = 16 << 20;

[[gnu::always_inline]] inline bool read_integer(PyObject* given, std::int64_t& number) {
  if (is_array(given)) return known_integer(given, number);
  if (!PyLong_CheckExact(given)) return false;
  int overflow = 0;
  number = PyLong_AsLongLongAndOverflow(given, &overflow);
  return overflow == 0;
}

/// A position within an axis, which it gives as counted from the start.
[[gnu::always_inline]] inline bool read_position(PyObject* given, std::int64_t extent,
                                                 std::int64_t& position) {
  if (!read_integer(given, position) || position < -extent || position >= extent) return false;
  if (position < 0) position += extent;
  return true;
}

[[gnu::always_inline]] inline std::span<PyObject* const> entries_of(PyObject* const& key) {
  if (!PyTuple_CheckExact(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), static_cast<std::size_t>(PyTuple_GET_SIZE(key))};
}

/// Null unless the key is a position for each axis.
[[gnu::always_inline]] inline std::byte* find_element(PyObject* key, const Local& whole) {
  const std::span<PyObject* const> entries = entries_of(key);
  if (entries.size() != whole.shape.size()) return nullptr;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < entries.size(); ++axis) {
    std::int64_t position = 0;
    if (!read_position(entries[axis], whole.shape[axis], position)) return nullptr;
    offset += position * whole.strides[axis];
  }
  return whole.first + offset * jit::bytes_of(whole.type);
}

/// What a key chooses from elements that lie by these strides. It leaves every mistake to the
/// library.
class Choice {
 public:
  bool make(PyObject* key, jit::Extents shape, const std::int64_t* strides) {
    const std::span<PyObject* const> entries = entries_of(key);
    if (entries.empty() || entries.size() + shape.size() > max_rank) return false;
    std::size_t axis = 0;
    for (PyObject* const entry : entries) {
      if (entry == Py_None) {
        add_axis(1, 0);
        continue;
      }
      if (axis == shape.size()) return false;
      if (PySlice_Check(entry)
              ? !add_slice(*reinterpret_cast<PySliceObject*>(entry), shape[axis], strides[axis])
              : !add_position(entry, shape[axis], strides[axis]))
        return false;
      ++axis;
    }
    for (; axis < shape.size(); ++axis) add_axis(shape[axis], strides[axis]);
    return true;
  }

  [[nodiscard]] Local within(const Local& whole) const {
    return {whole.first + window.offset * jit::bytes_of(whole.type), whole.type, window.shape,
            window.strides.begin()};
  }

  /// Its offset counts from the first of those elements.
  Window window;

 private:
  void add_axis(std::int64_t extent, std::int64_t stride) {
    window.shape.push_back(extent);
    window.strides.push_back(stride);
  }

  bool add_position(PyObject* entry, std::int64_t extent, std::int64_t stride) {
    std::int64_t position = 0;
    if (!read_position(entry, extent, position)) return false;
    window.offset += position * stride;
    return true;
  }

  bool add_slice(const PySliceObject& given, std::int64_t extent, std::int64_t stride) {
    Slice slice;
    if ((given.start != Py_None && !read_integer(given.start, slice.start.emplace())) ||
        (given.stop != Py_None && !read_integer(given.stop, slice.stop.emplace())) ||
        (given.step != Py_None && !read_integer(given.step, slice.step)) || slice.step == 0 ||
        slice.step > extent + 1 || slice.step < -extent - 1)
      return false;
    const auto [start, stop] = dsl::ends_of(slice, extent);
    const std::int64_t span =
        std::max<std::int64_t>(slice.step > 0 ? stop - start : start - stop, 0);
    add_axis(slice.step == 1 ? span : jit::ceil_divide(span, std::abs(slice.step)),
             stride * slice.step);
    if (span > 0) window.offset += start * stride;
    return true;
  }
};

/// The rows that a short list of positions chooses, as in a swap.
class Rows {
 public:
  bool make(PyObject* key, const Local& whole) {
    const std::span entries(PySequence_Fast_ITEMS(key), PySequence_Fast_GET_SIZE(key));
    if (whole.shape.empty() || entries.empty() || entries.size() > positions_.size()) return false;
    shape = whole.shape;
    shape[0] = std::ssize(entries);
    if (const std::int64_t size = jit::element_count(shape); size == 0 || size > most_on_the_spot)
      return false;
    for (std::size_t k = 0; k < entries.size(); ++k) {
      if (!read_position(entries[k], whole.shape[0], positions_[k])) return false;
    }
    return true;
  }

  [[nodiscard]] Local chosen(const Local& whole, std::int64_t k) const {
    return row_of(whole, positions_[k]);
  }
  static Local row_of(const Local& x, std::int64_t position) {
    return {x.first + position * x.strides[0] * jit::bytes_of(x.type), x.type, x.shape.subspan(1),
            x.strides + 1};
  }

  Shape shape;

 private:
  std::array<std::int64_t, Given::most_items> positions_;
};

bool broadcasts_to(jit::Extents own, jit::Extents shape) {
  return own.size() <= shape.size() &&
         std::ranges::equal(own, shape.last(own.size()),
                            [](auto a, auto b) { return a == b || a == 1; });
}

bool is_related(PyObject* value, const Object& base) {
  return is_array(value) && own_object(value).whole_value() == base.whole_value();
}

nb::object read_rows(Object& base, PyObject* key) {
  Look look;
  Local whole;
  Rows rows;
  if (base.is_scalar || base.is_turned() || !dsl::may_act_at_once() || !look.at(base, whole) ||
      !whole.is_nested() || !rows.make(key, whole))
    return {};
  std::array<std::uint64_t, 2 * most_on_the_spot> memory;
  const Strides strides = jit::row_major_strides(rows.shape);
  const Local result = {reinterpret_cast<std::byte*>(memory.data()), whole.type, rows.shape,
                        strides.begin()};
  for (std::int64_t k = 0; k < rows.shape[0]; ++k)
    copy_elements(look.loops(), Rows::row_of(result, k), rows.chosen(whole, k));
  look.end();
  return new_result(look.device(), whole.type, rows.shape, memory.data());
}

bool write_rows(Object& base, PyObject* key, PyObject* value) {
  Look look;
  Local whole;
  Rows rows;
  Given given;
  if (!is_array(value) || !dsl::may_act_at_once() || !look.at_own(base, whole) ||
      !rows.make(key, whole) || is_related(value, base) || !look.at_strong(value, given) ||
      given.type != whole.type || !std::ranges::equal(given.shape, rows.shape))
    return false;
  for (std::int64_t k = 0; k < rows.shape[0]; ++k)
    copy_elements(look.loops(), rows.chosen(whole, k), Rows::row_of(given, k));
  runtime::counters.bytes_written.add(given.size() * jit::bytes_of(whole.type));
  return true;
}

/// The commonest write, in the fewest steps: to one element, of a number that has its type.
[[gnu::always_inline]] inline bool write_number(const Local& whole, PyObject* key, PyObject* value,
                                                const runtime::Device& device) {
  const Node* const number = number_in(value);
  const bool is_float = whole.type == float64 && PyFloat_CheckExact(value);
  if (!is_float &&
      (number == nullptr || number->type() != whole.type || &number->device() != &device))
    return false;
  std::byte* const element = find_element(key, whole);
  if (element == nullptr) return false;
  const auto bits = is_float ? std::bit_cast<std::int64_t>(PyFloat_AS_DOUBLE(value))
                             : number->attribute_words()[0];
  const int bytes = jit::bytes_of(whole.type);
  bytes == sizeof bits ? std::memcpy(element, &bits, sizeof bits)
                       : std::memcpy(element, &bits, bytes);
  runtime::counters.bytes_written.add(bytes);
  return true;
}

/// NumPy would have copied it already, and after that each write is on the spot.
void copy_if_owed(Object& base) {
  const Array* const whole = base.whole_value();
  if (!base.may_share_its_source || whole == nullptr || base.is_turned()) return;
  const Node& node = node_of(*whole);
  if (node.placement() != nullptr && node.references() > 1 && node.bytes() <= most_copied &&
      dsl::acts_at_once(*whole))
    base.make_own_copy();
  base.may_share_its_source = false;
}

}  // namespace

bool settle(Object& base) {
  const Array* const whole = base.whole_value();
  if (whole == nullptr || !dsl::acts_at_once(*whole)) return false;
  return node_of(*whole).placement() != nullptr || dsl::settle(Array(*whole));
}

nb::object read_on_the_spot(Object& base, PyObject* key) {
  if (PyList_CheckExact(key)) return read_rows(base, key);
  Look look;
  Local whole;
  if (base.is_scalar || !dsl::may_act_at_once() || !look.at(base, whole)) return {};
  const std::byte* const element = find_element(key, whole);
  if (element == nullptr) {
    Choice choice;
    if (!choice.make(key, whole.shape, whole.strides)) return {};
    look.end();
    return base.is_evaluated() && base.lies_by({whole.strides, whole.shape.size()})
               ? new_array(base, choice.window)
               : nb::object();
  }
  std::array<std::uint64_t, 2> bits;
  jit::is_complex(whole.type) ? void(std::memcpy(bits.data(), element, jit::bytes_of(whole.type)))
                              : void(bits[0] = bits_at(element, whole.type));
  look.end();
  return jit::is_complex(whole.type) ? new_result(look.device(), whole.type, {}, bits.data())
                                     : new_scalar(look.device(), whole.type, bits[0]);
}

bool write_on_the_spot(Object& base, PyObject* key, PyObject* value) {
  if (PyList_CheckExact(key)) return write_rows(base, key, value);
  Look look;
  Local whole;
  if (!dsl::may_act_at_once() || !look.at_own(base, whole)) return false;
  if (write_number(whole, key, value, look.device())) return true;
  Choice choice;
  Given given;
  if (!choice.make(key, whole.shape, whole.strides)) return false;
  const Local target = choice.within(whole);
  const std::int64_t size = target.size();
  if (size == 0 || size > dsl::most_written_at_once) return false;
  const bool is_flag = whole.type == bool_ && PyLong_CheckExact(value);
  if (is_flag) value = PyObject_IsTrue(value) != 0 ? Py_True : Py_False;
  const bool is_list = PyList_CheckExact(value) || PyTuple_CheckExact(value);
  if (is_weak(value) ? !convert_weak(value, whole.type, given) : !look.at_strong(value, given))
    return false;
  if (!broadcasts_to(given.shape, target.shape)) return false;

  const bool may_overlap = is_related(value, base);
  // `a[k] += b` ends by assigning the view that it has already written through.
  if (may_overlap && given.first == target.first && is_same_shape(given.shape, target.shape) &&
      std::equal(target.strides, target.strides + target.shape.size(), given.strides))
    return true;
  if (given.type != whole.type || may_overlap) {
    // An integer in a list must fit, and a row that is assigned to another may be NumPy's shuffle.
    if (jit::kind_of(given.type) > jit::kind_of(whole.type) || given.size() > most_on_the_spot ||
        (is_list && jit::is_integer(whole.type)) || (may_overlap && PyLong_Check(key)))
      return false;
    const Recipe::Key conversion = {jit::Op::astype, given.type, whole.type};
    const Recipe* const recipe = Recipe::find(look.device(), conversion);
    if (recipe == nullptr) {
      look.end();
      Recipe::record(look.device(), conversion);
      return write_on_the_spot(base, key, value);
    }
    if (!recipe->is_usable()) return false;
    const Strides strides = jit::row_major_strides(given.shape);
    copy_elements(
        look.loops(), target,
        {recipe->run({&given, 1}, given.shape), whole.type, given.shape, strides.begin()});
  } else {
    copy_elements(look.loops(), target, given);
  }
  runtime::counters.bytes_written.add(size * jit::bytes_of(whole.type));
  return true;
}

bool write_part(Object& base, std::span<const Index> indices, const Operand& value) {
  base.check_writable();
  copy_if_owed(base);
  const Array* const whole = base.whole_value();
  if (whole == nullptr || !dsl::acts_at_once(*whole)) return false;
  const dsl::Selection chosen = dsl::select_basic(base.shape(), indices);
  if (jit::element_count(chosen.shape) > dsl::most_written_at_once || !settle(base)) return false;
  const Array* const model = base.whole_value();
  const std::optional<Array> settled =
      model != nullptr ? dsl::settle(Array(*model), value, chosen.shape) : std::nullopt;
  jit::Extents shape;
  const std::int64_t* own = nullptr;
  std::int64_t offset = 0;
  if (!settled || !base.is_evaluated() ||
      !base.find_site(node_of(*base.whole_value()), shape, own, offset))
    return false;
  const jit::Extents strides(own, shape.size());
  return dsl::write_at_once(
      base.release_views(),
      {chosen.shape, chosen.view.strides_on(strides), offset + chosen.view.offset_on(strides)},
      *settled);
}

}  // namespace ingot::python
