#include "tools/bench/timing.h"

#include <fmt/core.h>

#include <algorithm>

namespace ingot::bench {

Seconds Samples::median() const {
  std::vector<Seconds> sorted = kept_;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

void Samples::thin() {
  for (std::size_t k = 0; k < capacity / 2; ++k) kept_[k] = kept_[2 * k];
  kept_.resize(capacity / 2);
  stride_ *= 2;
}

std::string to_string(Seconds time) {
  constexpr const char* units[] = {"s", "ms", "us", "ns"};
  double value = time.count();
  std::size_t unit = 0;
  for (; value < 1 && unit + 1 < std::size(units); ++unit) value *= 1000;
  return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : value < 100 ? 1 : 0, units[unit]);
}

}  // namespace ingot::bench
