#include "dsl/dynamic/spelling.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ingot::dynamic {
namespace {

constexpr std::size_t longest_name = 48;

bool same_letter(char a, char b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return lower(a) == lower(b);
}

/// The insertions, deletions, changes and swaps of neighbours between two names, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::array<std::size_t, longest_name + 1> older{};
  auto old = older;
  auto row = older;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older = old;
    old = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + change});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

// A prefix such as `linalg.` earns no more mistakes.
Speller::Speller(std::string_view written)
    : written_(written), distance_(((written.substr(written.rfind('.') + 1).size() + 1) / 3) + 1) {}

void Speller::consider(std::string_view candidate) {
  if (std::max(written_.size(), candidate.size()) > longest_name) return;
  if (const std::size_t distance = edit_distance(written_, candidate); distance < distance_) {
    distance_ = distance;
    nearest_ = candidate;
  }
}

std::string Speller::suggestion() const {
  return nearest_.empty() ? "" : "; did you mean '" + nearest_ + "'?";
}

}  // namespace ingot::dynamic
