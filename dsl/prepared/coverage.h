// The plans of a piece. Each is made at one point, and serves all that pass its guards. Points are
// searched for one that no plan serves, until there is none.
#pragma once

#include <deque>
#include <functional>

#include "dsl/prepared/pieces.h"

namespace ingot::dsl {

inline constexpr std::size_t most_plans = 2048;
inline constexpr std::size_t most_sizes = 4;

class Coverage {
 public:
  /// Makes the next plan, whose formulas it records and finishes.
  using Planner = std::function<void(const Point& point, jit::Formulas& formulas)>;
  /// Hears of each point that is tried: its plan, and what `Size::at` needs there.
  using Visitor = std::function<void(std::size_t plan, const std::vector<std::int64_t>& changes)>;

  /// It tries so many points of each box.
  explicit Coverage(std::int64_t points, Visitor visit = {})
      : points_(points), visit_(std::move(visit)) {}

  /// Throws `Irregular` past the most plans.
  void cover(const Box& box, const Planner& plan);

  /// Of all the plans so far.
  std::deque<jit::Formulas> formulas;

 private:
  class Search;

  std::int64_t points_;
  Visitor visit_;
};

}  // namespace ingot::dsl
