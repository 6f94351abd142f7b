#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/eval_into.h>
#include <ingot/field.h>
#include <ingot/index.h>
#include <ingot/views.h>

#include <numeric>

#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

/// A number of a real type, from its little-endian pieces, of which the first is at `first`.
Array joined(const Array& pieces, std::int64_t first, DType type) {
  const int size = jit::bytes_of(pieces.dtype());
  const DType whole = jit::integer_type(jit::bytes_of(type), false);
  Array bits = astype(pieces(ellipsis, first), whole);
  for (int k = 1; k * size < jit::bytes_of(type); ++k)
    bits = bits | (astype(pieces(ellipsis, first + k), whole) << (8 * size * k));
  return bitcast(bits, type);
}

}  // namespace

Field::Field(const RawMemory& first, const Shape& shape, const Strides& byte_strides)
    : dtype_(first.dtype) {
  dsl::check_dtype("Field", dtype_);
  if (byte_strides.size() != shape.size())
    fail<ShapeError>("Field: shape {} needs {} strides, not {}", to_string(shape), shape.size(),
                     byte_strides.size());
  const std::int64_t size = jit::bytes_of(dtype_);
  std::int64_t unit = std::gcd(
      size, static_cast<std::int64_t>(
                (reinterpret_cast<std::uintptr_t>(first.handle) + first.byte_offset) % size));
  for (const std::int64_t stride : byte_strides) unit = std::gcd(unit, stride % size);

  RawMemory memory = first;
  Shape extents = shape;
  Strides strides;
  for (const std::int64_t stride : byte_strides) strides.push_back(stride / unit);
  if (unit < size) {
    memory.dtype = jit::integer_type(static_cast<int>(unit), false);
    extents.push_back(size / unit);
    strides.push_back(1);
  }
  memory_ = borrow(memory, extents, strides);
}

Array Field::values() const {
  if (memory_.dtype() == dtype_) return dsl::as_value(memory_);
  const DType part = jit::part_type(dtype_);
  if (part == dtype_) return joined(memory_, 0, part);
  return dsl::make_complex(joined(memory_, 0, part),
                           joined(memory_, memory_.shape()[-1] / 2, part));
}

void Field::assign(const Operand& value) const {
  const Array next = dsl::fitted_to("Field::assign", values(), value);
  if (memory_.dtype() == dtype_) return eval_into(memory_, next);
  const DType whole = jit::integer_type(jit::bytes_of(jit::part_type(dtype_)), false);
  const int parts = jit::parts_of(dtype_);
  const std::int64_t count = memory_.shape()[-1] / parts;
  const Array shifts = arange(count, whole, memory_.device()) * jit::bits_of(memory_.dtype());
  std::vector<Assignment> assignments;
  for (int k = 0; k < parts; ++k) {
    const Array bits = bitcast(parts == 1 ? next : k == 0 ? real(next) : imag(next), whole);
    assignments.push_back({memory_(ellipsis, Slice{k * count, (k + 1) * count}),
                           astype(bits(ellipsis, newaxis) >> shifts, memory_.dtype())});
  }
  eval_into(std::move(assignments));
}

}  // namespace ingot
