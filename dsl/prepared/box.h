// A set of values for each of a function's sizes, and samples of their combinations.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace ingot::dsl {

/// A value for each size.
using Point = std::vector<std::int64_t>;

struct Span {
  std::int64_t least;
  std::int64_t most;
  std::int64_t step = 1;

  [[nodiscard]] std::int64_t count() const { return (most - least) / step + 1; }
  [[nodiscard]] std::int64_t operator[](std::int64_t position) const {
    return least + position * step;
  }
  [[nodiscard]] bool holds(std::int64_t value) const {
    return value >= least && value <= most && (value - least) % step == 0;
  }
  /// In order: its first values, its last, those beside powers of two, and others between.
  [[nodiscard]] std::vector<std::int64_t> telling_values() const;
};

using Box = std::vector<Span>;

Point first_point(const Box& box);
Point last_point(const Box& box);
double point_count(const Box& box);

/// Gives `visit` every point, or if there are more than `most`, that many seeded combinations of
/// telling values. It stops, and says so, when that returns false.
bool all_samples(const Box& box, std::int64_t most, const std::function<bool(const Point&)>& visit);

}  // namespace ingot::dsl
