// Between Python's objects and dynamic values.
#pragma once

#include "dsl/dynamic/value.h"
#include "dsl/python/binding.h"

namespace ingot::python {

/// Converts the arguments of one call. A string stays the object's.
class Converter {
 public:
  /// Other libraries' arrays go to this device.
  explicit Converter(std::optional<Device> device = {}) : device_(device) {}

  /// Takes account of an array that is not converted.
  void note(const Array& array);
  /// From now on it does not copy shared memory, if `result` can evaluate instead.
  void evaluate_if_shared() { may_evaluate_ = true; }

  /// Unbound if it has no such value.
  dynamic::Value try_convert(nb::handle object, int depth = 0);
  dynamic::Value convert(nb::handle object, int depth = 0);

  /// An integer of more than 64 bits became a float. This throws unless something else was one.
  void finish() const;

  /// An elementwise result lies in the order that its operands have in common, as in NumPy.
  nb::object result(const dynamic::Value& value, bool is_elementwise = false) const;

 private:
  dynamic::Value integer(nb::handle object);
  dynamic::Value noting(dynamic::Value value, DType type);

  std::optional<Device> device_;
  bool has_huge_integer_ = false;
  bool has_inexact_ = false;
  bool may_evaluate_ = false;
  bool must_evaluate_ = false;
  /// The first few arrays.
  std::array<Object*, 3> objects_ = {};
  std::size_t count_ = 0;
};

nb::object to_python(const dynamic::Value& value);

/// Whether it is another library's container that NumPy's functions and operators hand over to,
/// such as a pandas series or a sparse matrix. So is one of NumPy's arrays, if it is a `matrix` or
/// holds no numbers.
bool takes_over(nb::handle object);

/// One of Python's number types, or a type or a dtype of NumPy's.
std::optional<DType> foreign_type(nb::handle object);

}  // namespace ingot::python
