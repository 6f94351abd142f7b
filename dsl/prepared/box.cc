#include "dsl/prepared/box.h"

#include <algorithm>
#include <random>
#include <set>

namespace ingot::dsl {

std::vector<std::int64_t> Span::telling_values() const {
  constexpr std::int64_t dense = 140;
  std::set<std::int64_t> positions = {count() - 1};
  for (std::int64_t k = 0; k < count(); k += k < dense ? 1 : k / 16 + k % 3) positions.insert(k);
  for (std::int64_t power = 1; power <= most; power *= 2) {
    for (const std::int64_t value : {power - 1, power, power + 1, power + 2, 3 * power}) {
      if (value >= least && value <= most) positions.insert((value - least) / step);
    }
  }
  std::vector<std::int64_t> values;
  values.reserve(positions.size());
  for (const std::int64_t position : positions) values.push_back((*this)[position]);
  return values;
}

Point first_point(const Box& box) {
  Point point(box.size());
  std::ranges::transform(box, point.begin(), &Span::least);
  return point;
}

Point last_point(const Box& box) {
  Point point(box.size());
  std::ranges::transform(box, point.begin(), [](const Span& s) { return s[s.count() - 1]; });
  return point;
}

double point_count(const Box& box) {
  double count = 1;
  for (const Span& span : box) count *= static_cast<double>(span.count());
  return count;
}

bool all_samples(const Box& box, std::int64_t most,
                 const std::function<bool(const Point&)>& visit) {
  const double points = point_count(box);
  double combinations = 1;
  std::vector<std::vector<std::int64_t>> values;
  for (const Span& span : box)
    combinations *= static_cast<double>(values.emplace_back(span.telling_values()).size());
  const bool takes_all = points <= static_cast<double>(most);
  const auto count = static_cast<std::int64_t>(std::min(points, static_cast<double>(most)));
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed, cert-*): an export must repeat.
  Point point(box.size());
  for (std::int64_t k = 0; k < count; ++k) {
    // What is left after the combinations goes to values near them.
    const bool is_listed = combinations < static_cast<double>(most);
    const bool strays = is_listed && static_cast<double>(k) >= combinations;
    for (std::int64_t rest = k, axis = 0; axis < std::ssize(box); ++axis) {
      const std::int64_t choices = takes_all ? box[axis].count() : std::ssize(values[axis]);
      const auto choice =
          static_cast<std::int64_t>(takes_all || is_listed ? rest % choices : random() % choices);
      rest /= choices;
      point[axis] = takes_all ? box[axis][choice] : values[axis][choice];
      if (strays && !takes_all)
        point[axis] = box[axis][static_cast<std::int64_t>(
            random() % ((point[axis] - box[axis].least) / box[axis].step + 1))];
    }
    if (!visit(point)) return false;
  }
  return true;
}

}  // namespace ingot::dsl
