#include "dsl/numerics/networks.h"

#include <ingot/elementwise.h>

#include <algorithm>

#include "dsl/ops/matrices.h"
#include "dsl/ops/view.h"
#include "jit/support/sorting_network.h"
#include "jit/support/types.h"

namespace ingot::dsl {

std::optional<std::vector<Array>> wires_along(const Array& x, const Shape& axes,
                                              std::int64_t most) {
  constexpr std::int64_t least_results = 512;
  const std::int64_t count = jit::element_count(extents_along(x, axes));
  if (count < 2 || count > most || x.size() < least_results * count) return std::nullopt;
  std::vector<Array> wires;
  for (std::int64_t k = 0; k < count; ++k) {
    View view(x);
    for (const std::int64_t axis : other_axes(x, axes)) view.keep_axis(static_cast<int>(axis));
    for (std::int64_t rest = k; const std::int64_t axis : axes) {
      view.start_at(static_cast<int>(axis), rest % x.shape()[axis]);
      rest /= x.shape()[axis];
    }
    wires.push_back(view.build());
  }
  return wires;
}

std::vector<Array> ranked(std::vector<Array> wires) {
  jit::for_each_exchange(wires.size(), [&](std::size_t low, std::size_t high) {
    wires[high] = maximum(std::exchange(wires[low], minimum(wires[low], wires[high])), wires[high]);
  });
  return wires;
}

// Equal integers cannot be told apart. Floats are exchanged only with their neighbours, which keeps
// equal ones in order.
std::vector<Array> sorted(std::vector<Array> wires, bool descending) {
  if (descending) std::ranges::reverse(wires);
  if (jit::is_float(wires[0].dtype())) {
    for (std::size_t round = 0; round < wires.size(); ++round) {
      for (std::size_t k = round % 2; k + 1 < wires.size(); k += 2) {
        const Array low = wires[k];
        const Array high = wires[k + 1];
        const Array stays = low <= high || isnan(high);
        wires[k] = select(stays, low, high);
        wires[k + 1] = select(stays, high, low);
      }
    }
  } else {
    wires = ranked(std::move(wires));
  }
  if (descending) std::ranges::reverse(wires);
  return wires;
}

}  // namespace ingot::dsl
