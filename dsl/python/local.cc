#include "dsl/python/local.h"

#include <bit>
#include <cstring>

#include "dsl/core/promotion.h"
#include "dsl/python/spares.h"
#include "jit/support/types.h"

namespace ingot::python {
namespace {

std::byte* room_of(Given& given) { return reinterpret_cast<std::byte*>(given.room.data()); }

void hold(Given& given, DType type, std::uint64_t bits) {
  given.first = room_of(given);
  given.type = type;
  given.shape = {};
  given.strides = nullptr;
  given.room[0] = bits;
}

bool is_unused(PyObject* object) {
  const auto* const bytes = reinterpret_cast<const char*>(object);
  return Py_REFCNT(object) == 1 &&
         *reinterpret_cast<PyObject* const*>(bytes + Py_TYPE(object)->tp_weaklistoffset) == nullptr;
}

}  // namespace

// A program that works element by element makes and drops many, so the last few are used again.
[[gnu::flatten]] nb::object new_scalar(runtime::Device& device, DType type, std::uint64_t bits) {
  // They last as long as the process.
  static constinit std::array<PyObject*, 16> recent = {};
  static constinit std::size_t next = 0;
  for (std::size_t tries = 0; tries < recent.size() / 2; ++tries) {
    PyObject* const object = recent[next++ % recent.size()];
    if (object == nullptr) break;
    if (!is_unused(object)) continue;
    if (own_object(object).try_to_become(device, type, bits)) return nb::borrow(object);
    break;
  }
  nb::object made = new_array(dsl::wrap(dsl::Node::number(device, type, bits)));
  Py_XSETREF(recent[(next - 1) % recent.size()], made.inc_ref().ptr());
  return made;
}

[[gnu::flatten]] bool Look::at_own(Object& x, Local& found) {
  const Array* const whole = x.is_writable && !x.is_scalar ? x.whole_value() : nullptr;
  if (whole == nullptr || dsl::node_of(*whole).placement() == nullptr) return false;
  const Array& value = x.release_views();
  if (detail::Access::is_marked(value)) return false;
  const dsl::Node& node = dsl::node_of(value);
  found.type = node.type();
  return is_on(node.device()) && in_memory(x, node, dsl::private_memory(node), found);
}

bool Look::at_turned(const Object& x, Given& found) {
  if (x.rank() != 2 || !x.is_turned() || !at(x, found)) return false;
  found.axes = {found.shape[1], found.shape[0], found.strides[1], found.strides[0]};
  found.shape = {found.axes.data(), 2};
  found.strides = &found.axes[2];
  return found.strides[0] != 0 && found.strides[1] != 0 && found.is_nested();
}

bool Look::at_other(PyObject* object, Given& found) {
  if (PyFloat_Check(object)) {
    hold(found, float64, std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(object)));
    return std::string_view(Py_TYPE(object)->tp_name) == "numpy.float64";
  }
  if (turns_ || (!PyList_CheckExact(object) && !PyTuple_CheckExact(object))) return false;
  const std::span items(PySequence_Fast_ITEMS(object), PySequence_Fast_GET_SIZE(object));
  if (items.empty() || items.size() > Given::most_items) return false;
  // Integers beside floats are rounded once, as they would be if the list were converted.
  std::uint32_t integers = 0;
  for (std::size_t k = 0; k < items.size(); ++k) {
    Given item;
    if (is_array(items[k]) ? !at(own_object(items[k]), item) || !item.shape.empty()
                           : !is_weak(items[k]) || !convert_weak(items[k], bool_, item))
      return false;
    if (item.type != float64 && item.type != int64) return false;
    integers |= std::uint32_t{item.type == int64} << k;
    std::memcpy(&found.room[k], item.first, sizeof(std::uint64_t));
  }
  const bool is_whole = std::popcount(integers) == std::ssize(items);
  for (std::size_t k = 0; !is_whole && k < items.size(); ++k) {
    if ((integers >> k & 1) != 0)
      found.room[k] = std::bit_cast<std::uint64_t>(
          static_cast<double>(static_cast<std::int64_t>(found.room[k])));
  }
  found.axes = {std::ssize(items), 1};
  static_cast<Local&>(found) = {
      room_of(found), is_whole ? int64 : float64, {found.axes.data(), 1}, &found.axes[1]};
  return true;
}

bool convert_weak(PyObject* number, DType strong, Given& found) {
  Scalar value = false;
  if (PyFloat_CheckExact(number)) {
    if (strong == float64)
      return hold(found, strong, std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(number))), true;
    value = PyFloat_AS_DOUBLE(number);
  } else if (PyLong_CheckExact(number)) {
    int overflow = 0;
    const std::int64_t whole = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (overflow != 0) return false;
    if (jit::is_integer(strong)) {
      hold(found, strong, whole);
      return whole < 0 ? whole >= jit::lowest(strong)
                       : std::cmp_less_equal(whole, jit::highest(strong));
    }
    if (strong == float64)
      return hold(found, strong, std::bit_cast<std::uint64_t>(static_cast<double>(whole))), true;
    value = whole;
  } else if (PyBool_Check(number)) {
    value = number == Py_True;
  } else {
    value = std::complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
  }
  const DType type = dsl::promote_weak(strong, value.dtype());
  const DType part = jit::part_type(type);
  hold(found, type,
       dsl::number_bits({}, jit::is_complex(value.dtype()) ? Scalar(value.number().real()) : value,
                        part));
  if (part == type) return true;
  const std::uint64_t imaginary = dsl::number_bits({}, value.number().imag(), part);
  std::memcpy(found.first + jit::bytes_of(part), &imaginary, sizeof imaginary);
  return true;
}

bool find_operands(Look& look, std::span<PyObject* const> objects, Given* found) {
  const std::size_t strong = is_weak(objects.front()) ? objects.size() - 1 : 0;
  if (is_weak(objects[strong])) {
    if (objects.size() > 1 || !convert_weak(objects[0], bool_, found[0])) return false;
  } else if (!look.at_strong(objects[strong], found[strong])) {
    return false;
  }
  if (objects.size() > 1) {
    PyObject* const other = objects[1 - strong];
    if (is_weak(other) ? !convert_weak(other, found[strong].type, found[1 - strong])
                       : !look.at_strong(other, found[1 - strong]))
      return false;
  }
  return look.device_ != nullptr || look.is_on(runtime::Device::of(default_device()));
}

Strides broadcast_parts(const Local& x, jit::Extents shape) {
  const std::int64_t parts = jit::is_complex(x.type) ? 2 : 1;
  Strides strides;
  for (auto axis = std::ssize(x.shape) - std::ssize(shape); axis < std::ssize(x.shape); ++axis)
    strides.push_back(axis >= 0 && x.shape[axis] > 1 ? x.strides[axis] * parts : 0);
  return strides;
}

void copy_elements(runtime::Immediate& loops, const Local& to, const Local& from) {
  const int bytes = jit::bytes_of(to.type);
  if (to.shape.empty()) {
    return void(bytes == sizeof(double) ? std::memcpy(to.first, from.first, sizeof(double))
                                        : std::memcpy(to.first, from.first, bytes));
  }
  if (is_same_shape(to.shape, from.shape) && to.is_dense() && from.is_dense())
    return void(std::memcpy(to.first, from.first, to.size() * bytes));
  const DType part = jit::part_type(to.type);
  const Strides targets = broadcast_parts(to, to.shape);
  const Strides sources = broadcast_parts(from, to.shape);
  for (int offset = 0; offset < bytes; offset += jit::bytes_of(part)) {
    loops.move(part, to.shape, {to.first + offset, targets.begin()},
               {from.first + offset, sources.begin()});
  }
}

nb::object new_result(runtime::Device& device, DType type, jit::Extents shape,
                      const void* elements) {
  if (shape.empty() && !jit::is_complex(type))
    return new_scalar(device, type, bits_at(elements, type));
  return new_array(stored(device, type, shape, elements));
}

}  // namespace ingot::python
