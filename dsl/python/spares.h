// Small arrays that Python has let go of, kept for the next results of their type and shape.
//
// A loop over rows makes and drops several at each step, and a node with its storage and its buffer
// takes longer to make than the arithmetic does. Everything here needs the GIL.
#pragma once

#include "dsl/core/node.h"

namespace ingot::python {

/// Takes the value of an array that is going, if it is small and nothing else can see it. It
/// takes none under a memory limit.
void offer_spare(Array& value);

/// A row-major array with a copy of these elements.
Array stored(runtime::Device& device, DType type, jit::Extents shape, const void* elements);

/// Comes before anything measures, trims or limits the memory that arrays hold.
void drop_spares();

}  // namespace ingot::python
