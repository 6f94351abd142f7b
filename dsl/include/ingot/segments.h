// These work on groups of entries along an axis, whose bounds are data. Segment `k` runs from
// `offsets[k]` up to `offsets[k + 1]`, and a run is a stretch of equal keys.
#pragma once

#include <ingot/array.h>

namespace ingot {

/// What to make of a group. The types are those of the reductions of the same names. An empty group
/// gives the value that changes nothing, such as infinity for `min`, and its mean is NaN.
enum class Aggregate : std::uint8_t { sum, prod, min, max, mean, count, any, all };

/// \positional op axis
struct GroupOptions {
  Aggregate op = Aggregate::sum;
  Integer axis = 0;
};

/// One entry for each segment. The offsets must not decrease, nor pass the end of the axis.
Array reduce_segments(const Array& x, const Array& offsets, const GroupOptions& options = {});
/// The running aggregate, which starts again at each offset.
Array scan_segments(const Array& x, const Array& offsets, const GroupOptions& options = {});

struct KeyedResult {
  Array keys;
  Array values;
};

/// One key and one entry for each run. The keys decide the shape, so this evaluates them.
[[nodiscard]] KeyedResult reduce_by_key(const Array& keys, const Array& values,
                                        const GroupOptions& options = {});
/// The running aggregate, which starts again wherever the key changes.
Array scan_by_key(const Array& keys, const Array& values, const GroupOptions& options = {});
/// The distinct keys in ascending order, and one entry for all the values of each, wherever they
/// lie. NaNs are one key. This evaluates the keys.
[[nodiscard]] KeyedResult group_by(const Array& keys, const Array& values,
                                   const GroupOptions& options = {});

struct SortByKeyOptions {
  Integer axis = 0;
  bool descending = false;
};
/// The keys in order, with the values moved as they are. The keys have one axis, or the values'
/// shape. Equal keys keep their order.
[[nodiscard]] KeyedResult sort_by_key(const Array& keys, const Array& values,
                                      const SortByKeyOptions& options = {});

}  // namespace ingot
