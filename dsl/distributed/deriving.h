// The ways in which one term follows from others.
#pragma once

#include "dsl/distributed/moving.h"

namespace ingot::dsl {

using ArrayFunction = std::function<Array(const std::vector<Array>&)>;

/// What a function gives for the terms' models. Nothing is computed, even in the checking mode.
Array tried_on(const ArrayFunction& f, const std::vector<TermPointer>& terms);

struct Aligned {
  TermPointer term;
  /// The axis whose rows go with the result's. Without one, each rank needs all of it.
  std::optional<int> axis;
};
/// For an operand that broadcasts to a shape which is split along `axis`.
Aligned aligned(const TermPointer& term, const Shape& shape, int axis);

/// `f` of matching rows. The first operand that is split as it should be gives the bounds. With no
/// `axis` it is `f` of the wholes.
TermPointer mapped(const ArrayFunction& f, const std::vector<Aligned>& operands,
                   std::optional<int> axis);
/// The same for one operand, whose split axis becomes `axis`.
TermPointer mapped(const std::function<Array(const Array&)>& f, const TermPointer& x,
                   std::optional<int> axis);

/// A slice along the split axis.
TermPointer sliced(const TermPointer& x, const Slice& slice);
/// Terms with one split axis, joined along it.
TermPointer chained(const std::vector<TermPointer>& terms, const Bounds& bounds);

/// `x`, where `put(rows of x, where the slice lies in them, rows of value)` changes a slice along
/// the split axis.
using Put = std::function<void(Array&, const Slice&, const Array&)>;
TermPointer overwritten(const TermPointer& x, const Slice& slice, const Aligned& value,
                        const Put& put);

/// An array or a number as a term beside `other`. A number takes the type that it would in `set`.
TermPointer term_for(std::string_view caller, const AnyOperand& operand, const Term& other);

}  // namespace ingot::dsl
