#include "tests/support/draft.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "jit/support/shape.h"
#include "jit/support/types.h"
#include "tests/support/values.h"

namespace ingot::testing {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace

// Either side of each vector width, tile side and group size, and primes.
std::int64_t Draft::any_extent() {
  return pick(std::array{1,  1,  2,  2,  3,  3,  4,  5,   6,   7,   8,    12,   15,   16,
                         17, 31, 32, 33, 64, 65, 97, 127, 130, 257, 1001, 1024, 4099, 65537});
}

DType Draft::any_type() {
  return one_in(2) ? pick(jit::all_types) : pick(std::array{float32, int32});
}

Shape Draft::any_shape() {
  while (true) {
    Shape result;
    for (std::int64_t rank = below(5); rank > 0; --rank) result.push_back(any_extent());
    if (std::ranges::count(result, 65537) > 1) continue;
    const std::int64_t size = jit::element_count(result);
    // Where large arrays are allowed, they are wanted.
    if (size > most_elements_ || (most_elements_ > 10'000 && size < most_elements_ / 4)) continue;
    if (!result.empty() && one_in(30)) result[below(result.size())] = 0;
    return result;
  }
}

Shape Draft::permutation(int rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int k = rank; k > 1; --k) std::swap(axes[k - 1], axes[below(k)]);
  return axes;
}

Variable Draft::define(const std::string& statements) {
  const std::string name = variable_name(static_cast<int>(script_.steps.size()));
  const std::string text = replaced(statements, "$", name);
  const Array value = evaluate_in(script_, replaced(text, "eval(", "(") + "; " + name);
  script_.steps.push_back({text, value});
  return {name, value.shape(), value.dtype(), value.size()};
}

Variable Draft::given(const Array& value) {
  script_.steps.push_back({"", value});
  return {variable_name(static_cast<int>(script_.steps.size()) - 1), value.shape(), value.dtype(),
          value.size()};
}

Variable Draft::input(const Shape& wanted, std::optional<DType> type) {
  if (!type) type = any_type();
  if (wanted.empty() || one_in(2)) return given(sample(wanted, *type, random_(), true));
  const Shape order = permutation(wanted.size());
  Shape stored = wanted;
  Shape back = wanted;
  std::string window;
  for (int k = 0; k < wanted.size(); ++k) {
    const std::int64_t step = pick(std::array{1, 1, 1, 1, -1, 2, -3});
    const std::int64_t length = wanted[order[k]] * std::abs(step);
    stored[k] = length + (step > 0 ? below(2) : 0);
    window +=
        step > 0 ? fmt::format("{}::{}, ", stored[k] - length, step) : fmt::format("::{}, ", step);
    back[order[k]] = k;
  }
  const Variable whole = given(sample(stored, *type, random_(), true));
  return let("permute_dims({}[{}], {})", whole, window, to_string(back));
}

Variable Draft::partner(const Shape& wanted, std::optional<DType> type) {
  Variable old = pick(variables_);
  if (Shape both = wanted; !one_in(4) && jit::broadcast_into(both, old.shape) && both == wanted) {
    if (!type || type == old.type) return old;
    if (!jit::is_complex(old.type)) return let("astype({}, {})", old, to_string(*type));
  }
  Shape own;
  for (std::int64_t axis = one_in(3) ? below(wanted.size() + 1) : 0; axis < wanted.size(); ++axis)
    own.push_back(one_in(4) ? 1 : wanted[axis]);
  return input(own, type);
}

}  // namespace ingot::testing
