// Derivatives of a function of many arrays by only some of them, which the rules of operations are
// made of.
#pragma once

#include <ingot/callable.h>

#include "dsl/core/operation.h"

namespace ingot::dsl {

Flags presence_of(const Maybes& list);
/// Those that are present.
Arrays present(const Maybes& list);
/// The inverse of that: the next of `arrays` wherever there is a flag.
Maybes spread_over(const Flags& flags, std::span<const Array> arrays);
/// Those that have a flag.
Arrays chosen(const Flags& flags, std::span<const Array> arrays);

/// `f` as a function of only the arguments that have a flag. It refers to all three.
detail::ArrayFunction partial(const detail::ArrayFunction& f, const Arrays& arguments,
                              const Flags& flags);

/// The values of `f`, and then a tangent for each.
Arrays values_and_tangents(const detail::ArrayFunction& f, const Arrays& arguments,
                           const Maybes& tangents);
/// One for each argument that is wanted.
Arrays cotangents_of(const detail::ArrayFunction& f, const Arrays& arguments,
                     const Maybes& cotangents, const Flags& wanted);

}  // namespace ingot::dsl
