#include <ingot/index.h>
#include <ingot/stacking.h>

#include <algorithm>

#include "dsl/ops/joining.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"

namespace ingot {
namespace {

/// `added[k]` are the axes that an array of rank `k` gains first.
Array join_raised(std::string_view caller, const std::vector<Array>& arrays,
                  std::initializer_list<Shape> added, int axis) {
  if (arrays.empty()) fail<ArgumentError>("{}: there are no arrays to join", caller);
  std::vector<Array> raised;
  raised.reserve(arrays.size());
  for (const Array& x : arrays)
    raised.push_back(x.ndim() < std::ssize(added) ? expand_dims(x, added.begin()[x.ndim()]) : x);
  return dsl::checked_join(caller, raised, std::min(axis, raised[0].ndim() - 1));
}

std::vector<Array> nearly_equal_parts(std::string_view caller, const Array& x,
                                      std::int64_t sections, const StackOptions& options) {
  const std::int64_t extent = x.shape()[jit::checked_axis(caller, options.axis, x.ndim())];
  if (sections < 1) fail<ArgumentError>("{}: there cannot be {} parts", caller, sections);
  std::vector<Integer> positions;
  for (std::int64_t k = 1; k < sections; ++k)
    positions.emplace_back(k * (extent / sections) + std::min(k, extent % sections));
  return split(x, positions, options);
}

}  // namespace

Array hstack(const std::vector<Array>& arrays) { return join_raised("hstack", arrays, {0}, 1); }

Array vstack(const std::vector<Array>& arrays) {
  return join_raised("vstack", arrays, {{0, 1}, 0}, 0);
}

Array dstack(const std::vector<Array>& arrays) {
  return join_raised("dstack", arrays, {{0, 1, 2}, {0, 2}, 2}, 2);
}

Array column_stack(const std::vector<Array>& arrays) {
  return join_raised("column_stack", arrays, {{0, 1}, 1}, 1);
}

Array append(const Array& x, const Array& values, const RepeatOptions& options) {
  if (options.axis) return dsl::checked_join("append", std::array{x, values}, *options.axis);
  return dsl::checked_join("append", std::array{ravel(x), ravel(values)}, 0);
}

std::vector<Array> split(const Array& x, const std::vector<Integer>& positions,
                         const StackOptions& options) {
  std::vector<Index> key(jit::checked_axis("split", options.axis, x.ndim()) + 1, Slice{});
  std::vector<Array> parts;
  std::optional<Integer> start;
  for (std::size_t k = 0; k <= positions.size(); ++k) {
    const std::optional<Integer> stop =
        k < positions.size() ? std::optional(positions[k]) : std::nullopt;
    key.back() = Slice{std::exchange(start, stop), stop};
    parts.push_back(x(key));
  }
  return parts;
}

std::vector<Array> split(const Array& x, Integer sections, const StackOptions& options) {
  const std::int64_t extent = x.shape()[jit::checked_axis("split", options.axis, x.ndim())];
  if (sections > 0 && extent % sections != 0) {
    fail<ShapeError>("split: {} elements do not make {} equal parts; array_split allows that",
                     extent, std::int64_t{sections});
  }
  return nearly_equal_parts("split", x, sections, options);
}

std::vector<Array> array_split(const Array& x, Integer sections, const StackOptions& options) {
  return nearly_equal_parts("array_split", x, sections, options);
}

}  // namespace ingot
