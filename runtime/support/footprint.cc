#include "runtime/support/footprint.h"

#include <algorithm>
#include <array>

namespace ingot::runtime {
namespace {

/// The reach along those axes whose steps, in bytes, are not multiples of `period`; or all for 0.
Interval reach_within(const Footprint& array, std::int64_t period) {
  Interval reach = {array.first.address, array.first.address + array.element_bytes};
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::int64_t step = array.strides[axis] * array.element_bytes;
    if (period != 0 && step % period == 0) continue;
    (step < 0 ? reach.begin : reach.end) += (array.shape[axis] - 1) * step;
  }
  return reach;
}

/// Modulo a period, each array lies on one arc of a circle. They are apart if the arcs are.
bool are_apart(const Footprint& a, const Footprint& b, std::int64_t period) {
  const Interval one = reach_within(a, period);
  const Interval other = reach_within(b, period);
  const std::int64_t ahead = ((other.begin - one.begin) % period + period) % period;
  return ahead >= one.size() && ahead + other.size() <= period;
}

}  // namespace

Interval Footprint::reach() const {
  if (jit::element_count(shape) == 0) return {first.address, first.address};
  return reach_within(*this, 0);
}

bool may_overlap(const Footprint& a, const Footprint& b) {
  if (a.first.space != b.first.space || !a.reach().meets(b.reach())) return false;
  const auto separates = [&](const Footprint& array) {
    return std::ranges::any_of(array.strides, [&](std::int64_t stride) {
      return stride != 0 && are_apart(a, b, std::abs(stride) * array.element_bytes);
    });
  };
  return !separates(a) && !separates(b);
}

bool is_same_view(const Footprint& a, const Footprint& b) {
  return a.first == b.first && a.element_bytes == b.element_bytes &&
         std::ranges::equal(a.strides, b.strides);
}

bool has_distinct_elements(jit::Extents shape, jit::Extents strides) {
  if (jit::element_count(shape) == 0) return true;
  std::array<std::pair<std::int64_t, std::int64_t>, max_rank> room;
  std::size_t count = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) room[count++] = {std::abs(strides[axis]), shape[axis]};
  }
  const std::span axes(room.data(), count);
  std::ranges::sort(axes);
  std::int64_t covered = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= covered) return false;
    covered += stride * (extent - 1);
  }
  return true;
}

}  // namespace ingot::runtime
