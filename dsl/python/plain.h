// The commonest operands and subscripts, which need no conversion and go to the library as they
// stand.
#pragma once

#include <ingot/index.h>

#include <array>
#include <span>

#include "dsl/python/binding.h"
#include "jit/support/types.h"

namespace ingot::python {

/// The node of a scalar that is a known number, or null.
inline const dsl::Node* number_in(PyObject* given) {
  if (!is_array(given) || !own_object(given).is_scalar || runtime::Trace::current() != nullptr)
    return nullptr;
  const Array* const value = own_object(given).whole_value();
  return value != nullptr && dsl::node_of(*value).is_number() ? &dsl::node_of(*value) : nullptr;
}

/// The value of such a number, if it is an integer that fits.
inline bool known_integer(PyObject* given, std::int64_t& number) {
  const dsl::Node* const node = number_in(given);
  if (node == nullptr || !jit::is_integer(node->type())) return false;
  const auto bits = static_cast<std::uint64_t>(node->attribute_words()[0]);
  const bool has_sign = jit::is_signed(node->type());
  number = has_sign ? jit::sign_extended(bits, node->type())
                    : static_cast<std::int64_t>(bits & jit::highest(node->type()));
  return has_sign ? number != INT64_MIN : number >= 0;
}

/// An array that lies row by row in memory of Ingot's own, or one of Python's own real numbers. It
/// holds the value, since another thread may replace the array's while this one evaluates.
class PlainOperand {
 public:
  explicit PlainOperand(PyObject* given) {
    if (PyFloat_CheckExact(given)) {
      operand_.emplace(PyFloat_AS_DOUBLE(given));
    } else if (PyBool_Check(given)) {
      operand_.emplace(given == Py_True);
    } else if (PyLong_CheckExact(given)) {
      int overflow = 0;
      const std::int64_t whole = PyLong_AsLongLongAndOverflow(given, &overflow);
      if (overflow == 0) operand_.emplace(whole);
    } else if (is_array(given)) {
      Object& x = own_object(given);
      if (x.whole_value() == nullptr || x.is_turned()) return;
      array_ = x.peek();
      if (!dsl::node_of(array_).is_guarded()) operand_.emplace(array_);
    }
  }
  PlainOperand(const PlainOperand&) = delete;
  PlainOperand& operator=(const PlainOperand&) = delete;

  explicit operator bool() const { return operand_.has_value(); }
  const Operand& operator*() const { return *operand_; }

 private:
  Array array_;
  std::optional<Operand> operand_;
};

/// A subscript of integers that are known, Python's or not, and slices of them.
class PlainKey {
 public:
  explicit PlainKey(PyObject* key) {
    if (!PyTuple_CheckExact(key)) {
      is_plain_ = add(key);
      return;
    }
    const Py_ssize_t size = PyTuple_GET_SIZE(key);
    is_plain_ = size > 0 && size <= most_entries;
    for (Py_ssize_t k = 0; is_plain_ && k < size; ++k) is_plain_ = add(PyTuple_GET_ITEM(key, k));
  }
  PlainKey(const PlainKey&) = delete;
  PlainKey& operator=(const PlainKey&) = delete;
  // No entry holds an array, so none needs to be destroyed.
  ~PlainKey() {}  // NOLINT(modernize-use-equals-default)

  explicit operator bool() const { return is_plain_; }
  [[nodiscard]] std::span<const Index> indices() const { return {entries_, count_}; }

 private:
  static constexpr int most_entries = 6;

  static bool read(PyObject* given, std::int64_t& number) {
    if (is_array(given)) return known_integer(given, number);
    if (!PyLong_CheckExact(given) &&
        (PyIndex_Check(given) == 0 || PyBool_Check(given) || PySequence_Check(given) != 0))
      return false;
    int overflow = 0;
    number = PyLong_AsLongLongAndOverflow(given, &overflow);
    if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return overflow == 0 && number != INT64_MIN;
  }

  static bool read(PyObject* given, std::optional<std::int64_t>& end) {
    return given == Py_None || read(given, end.emplace());
  }

  bool add(PyObject* entry) {
    if (std::int64_t position = 0; read(entry, position)) {
      new (&entries_[count_++]) Index(position);
      return true;
    }
    if (!PySlice_Check(entry)) return false;
    const auto* const given = reinterpret_cast<PySliceObject*>(entry);
    Slice slice;
    if (!read(given->start, slice.start) || !read(given->stop, slice.stop) ||
        (given->step != Py_None && !read(given->step, slice.step)))
      return false;
    new (&entries_[count_++]) Index(slice);
    return true;
  }

  union {
    Index entries_[most_entries];
  };
  std::size_t count_ = 0;
  bool is_plain_;
};

}  // namespace ingot::python
