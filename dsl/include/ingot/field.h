// One field of the application's records, which may be packed or unaligned.
#pragma once

#include <ingot/array.h>
#include <ingot/borrow.h>

#include <iterator>
#include <ranges>

namespace ingot {

/// It borrows the field's bytes on the host, on the terms of `borrow`, and leaves the others alone.
class Field {
 public:
  /// The strides count bytes.
  Field(const RawMemory& first, const Shape& shape, const Strides& byte_strides);

  /// `Field(particles, &Particle::mass)`, for a span, a vector or an array of records.
  template <std::ranges::contiguous_range Records, Element T, class Record>
    requires std::ranges::borrowed_range<Records> &&
             std::same_as<std::ranges::range_value_t<Records>, Record>
  Field(Records&& records, T Record::* member)
      : Field({.handle =
                   std::empty(records) ? nullptr : const_cast<T*>(&(std::data(records)->*member)),
               .dtype = dtype_of<T>,
               .read_only = std::is_const_v<std::remove_pointer_t<decltype(std::data(records))>>},
              {std::ssize(records)}, {static_cast<std::int64_t>(sizeof(Record))}) {}

  /// An expression that reads the memory where it lies.
  Array values() const;
  /// Writes to the memory, as `eval_into` does.
  void assign(const Operand& value) const;

 private:
  /// The elements if they are aligned. Otherwise their widest aligned pieces, along one more axis.
  Array memory_;
  DType dtype_;
};

}  // namespace ingot
