// Updates as values: each gives a new array, which takes over the old one's buffer if that is dead.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <functional>
#include <span>

namespace ingot::dsl {

class View;

/// The new elements of a compound assignment, in the type and shape of the old.
using Combine = std::function<Array(const Array& old, const Operand& value)>;

/// What `x` becomes after `x[indices] = value`, or after a compound assignment such as `+=`.
Array updated(const Array& x, std::span<const Index> indices, const Operand& value,
              const Combine& combine = {});

/// Whether the index may choose an element twice.
bool may_repeat(std::span<const Index> indices);
/// Undoes `without_masks`, which leaves nothing to update if a mask is empty.
Array restored(const Array& merged, const Array& x);

/// Runs every check of an update's new value that could still fail, unless it is being traced. So a
/// handle never loses its old value to one that cannot be read.
void settle_checks(const Array& next);

/// Ends the user's update of a handle. It refuses to leave writable lent memory behind.
void replace(std::string_view caller, Array& handle, Array next);

/// What the source of a view becomes when that is given a value of its type and shape.
Array put(View view, const Array& value);

/// The value in the type of `x`.
Array converted(std::string_view caller, const Operand& value, const Array& x);
/// Broadcasts a value, which as in NumPy may have extra leading axes of extent 1.
Array fitted(std::string_view caller, const Array& value, const Shape& shape);
/// The value in the type and shape of `x`, as an update would take it.
Array fitted_to(std::string_view caller, const Array& x, const Operand& value);

}  // namespace ingot::dsl
