// Finds the elements of Python's objects where they lie, for work that is done on the spot.
#pragma once

#include <cstring>

#include "dsl/ops/at_once.h"
#include "dsl/python/binding.h"
#include "runtime/device/immediate.h"
#include "runtime/support/graph_lock.h"

namespace ingot::python {

/// An operation on up to so many elements costs less to do than to record.
inline constexpr std::int64_t most_on_the_spot = 1024;

/// The standard algorithm would call `memcmp`, which takes longer than these few comparisons.
inline bool is_same_shape(jit::Extents a, jit::Extents b) {
  return std::ranges::equal(a, b, [](std::int64_t x, std::int64_t y) { return x == y; });
}

struct Local {
  std::byte* first;
  DType type;
  jit::Extents shape;
  const std::int64_t* strides;

  [[nodiscard]] std::int64_t size() const { return jit::element_count(shape); }
  [[nodiscard]] bool is_dense() const { return jit::is_row_major(shape, {strides, shape.size()}); }
  [[nodiscard]] bool is_nested() const {
    return shape.size() < 2 || runtime::is_nested(shape, {strides, shape.size()});
  }
};

/// An operand, with room for the elements of one that is no array.
struct Given : Local {
  static constexpr int most_items = 16;

  std::array<std::uint64_t, most_items> room;
  /// For a shape and strides that are no array's own.
  std::array<std::int64_t, 4> axes;
};

/// One look at some arrays, all on one device. While it lasts nothing may evaluate or call Python,
/// and no other thread can overwrite what it has found.
class Look {
 public:
  /// If it `turns`, `at_strong` takes only scalars and transposed matrices, and turns those back.
  explicit Look(bool turns = false) : turns_(turns) {}
  Look(const Look&) = delete;
  Look& operator=(const Look&) = delete;
  ~Look() { end(); }

  [[nodiscard]] bool turns() const { return turns_; }

  void end() {
    if (std::exchange(is_locked_, false)) runtime::graph_lock().unlock();
  }

  [[nodiscard]] runtime::Device& device() const { return *device_; }
  [[nodiscard]] runtime::Immediate& loops() const { return *device_->immediate(); }

  /// Each of these is false if the elements are not at hand.
  [[gnu::always_inline]] bool at(const Object& x, Local& found) {
    const Array* const whole = x.whole_value();
    if (whole == nullptr) return false;
    const dsl::Node& node = dsl::node_of(*whole);
    if (!is_on(node.device())) return false;
    found.type = node.type();
    if (node.placement() == nullptr) {
      found.first =
          reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(node.attribute_words().data()));
      found.shape = {};
      found.strides = nullptr;
      return node.is_number() && x.rank() == 0;
    }
    return in_memory(x, node, readable(node), found);
  }
  /// The same for elements that may be overwritten, since nothing but `x` and its views can see
  /// them.
  bool at_own(Object& x, Local& found);
  /// A row-major array or a view of one, a float64 of NumPy's, or a short list of scalars.
  bool at_strong(PyObject* object, Given& found) {
    if (!is_array(object)) return at_other(object, found);
    const Object& x = own_object(object);
    if (turns_ && x.rank() > 0) return at_turned(x, found);
    return !x.is_turned() && at(x, found) && found.is_nested();
  }

 private:
  bool is_on(runtime::Device& device) {
    if (device_ == nullptr && device.immediate() != nullptr) device_ = &device;
    return device_ == &device;
  }
  [[gnu::always_inline]] std::byte* readable(const dsl::Node& node) {
    if (!is_locked_) {
      if (std::byte* const memory = dsl::private_memory(node)) return memory;
      runtime::graph_lock().lock();
      is_locked_ = true;
    }
    return dsl::plain_memory(node);
  }
  [[gnu::always_inline]] static bool in_memory(const Object& x, const dsl::Node& node,
                                               std::byte* memory, Local& found) {
    std::int64_t offset = 0;
    if (memory == nullptr || !x.find_site(node, found.shape, found.strides, offset)) return false;
    found.first = memory + offset * jit::bytes_of(node.type());
    return true;
  }
  bool at_turned(const Object& x, Given& found);
  bool at_other(PyObject* object, Given& found);

  runtime::Device* device_ = nullptr;
  bool is_locked_ = false;
  bool turns_;

  friend bool find_operands(Look& look, std::span<PyObject* const> objects, Given* found);
};

/// Whether it is one of Python's own numbers, which take the type of the array beside them.
inline bool is_weak(PyObject* object) {
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
         PyComplex_CheckExact(object);
}

/// Such a number in the type that it has beside an array of `strong`. False if it does not fit.
bool convert_weak(PyObject* number, DType strong, Given& found);

/// The one or two operands of an op.
bool find_operands(Look& look, std::span<PyObject* const> objects, Given* found);

/// The strides with which elements broadcast to a shape that they fit, in units of their parts if
/// they are complex.
Strides broadcast_parts(const Local& x, jit::Extents shape);
/// `from` has the type of `to`, broadcasts to it, and does not overlap it.
void copy_elements(runtime::Immediate& loops, const Local& to, const Local& from);

/// The scalar that has the bits of this element.
nb::object new_scalar(runtime::Device& device, DType type, std::uint64_t bits);
/// The bits of a real element.
inline std::uint64_t bits_at(const void* element, DType type) {
  std::uint64_t bits = 0;
  switch (jit::bytes_of(type)) {
    case 8: std::memcpy(&bits, element, 8); break;
    case 4: std::memcpy(&bits, element, 4); break;
    case 2: std::memcpy(&bits, element, 2); break;
    default: std::memcpy(&bits, element, 1);
  }
  return type == bool_ ? bits != 0 : bits;
}
/// An array with a copy of these dense elements, or a scalar if they have no axes.
nb::object new_result(runtime::Device& device, DType type, jit::Extents shape,
                      const void* elements);

}  // namespace ingot::python
