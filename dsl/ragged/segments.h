// Reductions over segments that are balanced whatever their lengths.
//
// A kernel gives each group the same number of segments. So a long segment is cut at the second
// multiple of a block after its start. Each later block of it is a segment of a second launch, and
// a scatter brings those totals home. That also keeps a long sum from drifting.
#pragma once

#include <ingot/segments.h>

#include <functional>
#include <string_view>

#include "jit/support/op.h"

namespace ingot::dsl {

struct Segments {
  /// Of one axis, and of int32 or int64.
  Array offsets;
  /// For each block, the segment in which it starts. It is empty if no segment is long.
  Array owners;

  /// For offsets that are known to be sound, into an axis of this extent.
  static Segments of(const Array& offsets, std::int64_t extent);
  /// Throws unless they are sound. If they are traced, that is an `IndexError` at the call.
  static Segments checked(std::string_view caller, std::string_view name, const Array& offsets,
                          std::int64_t extent);

  [[nodiscard]] std::int64_t count() const { return offsets.size() - 1; }
  [[nodiscard]] Array starts() const;
  [[nodiscard]] Array ends() const;
  /// In the type of `x`. `op` is one that `scan` takes.
  [[nodiscard]] Array reduce(jit::Op op, const Array& x, int axis) const;
};

/// `combine` takes an op and real values of a type that kernels reduce. `counts` gives the size of
/// each group, in a shape that broadcasts to its results.
Array aggregate(std::string_view caller, Aggregate which, const Array& x,
                const std::function<Array(jit::Op, const Array&)>& combine,
                const std::function<Array()>& counts);

/// The running aggregate along an axis, which starts again wherever a list of bools is true.
Array scan_between(std::string_view caller, Aggregate which, const Array& x, const Array& begins,
                   int axis);

}  // namespace ingot::dsl
