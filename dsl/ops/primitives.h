// The nodes from which reductions, scans, stencils and indexing are composed. Their callers have
// checked the arguments.
#pragma once

#include <ingot/array.h>

#include <initializer_list>
#include <span>

#include "jit/graph/node_kinds.h"
#include "jit/support/op.h"
#include "jit/target/library.h"

namespace ingot::dsl {

/// Combines along distinct axes, none of them empty, which keep extent 1. `x` is bool, an integer,
/// float32 or float64. `op` is `add`, `multiply`, `minimum` or `maximum`, in the type of `x`; or
/// `argmin` or `argmax` along one axis, in int64.
Array reduce(jit::Op op, const Array& x, const Shape& axes);

/// The inclusive scan, for the same types and the first four of those ops.
Array scan(jit::Op op, const Array& x, int axis);

/// Combines from each start up to its end, with the types and the ops of `scan`. The bounds are
/// integers of one shape, which has the rank of `x`, and broadcasts but along the axis. The
/// segments must ascend, and not overlap.
Array segment(jit::Op op, const Array& x, const Array& starts, const Array& ends, int axis);

/// What one of those ops gives for no elements.
Scalar identity_of(jit::Op op, DType type);

/// Joins one or more arrays of one type and device, whose shapes differ only along the axis.
Array join(std::span<const Array> arrays, int axis);

/// These two take `jit::ViewAttributes`, and indices that are in range.
Array gather(const Array& source, std::span<const Array> indices, jit::Extents shape,
             const jit::Attributes& attributes);
Array scatter(jit::Op op, const Array& base, const Array& value, std::span<const Array> indices,
              const jit::Attributes& attributes);

/// An array of any integer type, as positions from the start of axis number `axis`. Evaluating it
/// throws an `IndexError` if one is out of range.
Array checked_index(const Array& index, std::int64_t extent, int axis, jit::Indexer indexer);

/// A step that a library runs, on the terms of `jit::Procedure`.
Array call_library(jit::Procedure procedure, std::initializer_list<Array> operands, DType type,
                   const Shape& shape, bool option = false);

}  // namespace ingot::dsl
