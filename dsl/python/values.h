// Between Python's objects and the text language's values.
#pragma once

#include "dsl/python/binding.h"
#include "dsl/text/value.h"

namespace ingot::python {

/// Converts the arguments of one call. A string stays the object's.
class Converter {
 public:
  /// Unbound if it has no such value.
  text::Value try_convert(nb::handle object, int depth = 0);
  text::Value convert(nb::handle object, int depth = 0);

  /// An integer of more than 64 bits became a float. This throws unless something else was one.
  void finish() const;

 private:
  text::Value integer(nb::handle object);
  text::Value noting(text::Value value, DType type);

  std::optional<Device> device_;
  bool has_huge_integer_ = false;
  bool has_inexact_ = false;
};

nb::object to_python(const text::Value& value);

}  // namespace ingot::python
