#include "tests/support/random_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "dsl/apply.h"
#include "jit/shape.h"
#include "jit/types.h"
#include "tests/support/values.h"

namespace ingot::testing {
namespace {

using jit::Op;

// Either side of each vector width, tile side and group size, and primes.
constexpr std::array<std::int64_t, 26> extents = {1,  1,  2,   2,   3,   3,    4,    5,    6,
                                                  7,  8,  12,  15,  16,  17,   31,   32,   33,
                                                  64, 65, 127, 130, 257, 1024, 4099, 65537};

bool is_exact(Op op, DType type) {
  const bool rounds_freely = (op >= Op::exp && op <= Op::lgamma) || op == Op::rsqrt ||
                             op == Op::cbrt || op == Op::hypot ||
                             (op == Op::pow && !jit::is_integer(type));
  const bool composed =
      jit::is_complex(type) && (op == Op::abs || op == Op::sqrt || op == Op::sign);
  return !rounds_freely && !composed;
}

/// Which NaN an operation gives is not defined, so its bits must not reach a result.
Array without_nan(const Array& x) { return jit::is_float(x.dtype()) ? select(isnan(x), 1, x) : x; }

/// Values of the same type whose sums do not depend on the order.
Array summable(const Array& x) {
  if (jit::kind_of(x.dtype()) < jit::Kind::floating) return x;
  return astype((astype(real(x), int32) & 15) - 7, x.dtype());
}

/// The same for products, which these keep from vanishing.
Array multipliable(const Array& x) {
  if (x.dtype() == bool_) return x;
  return jit::is_integer(x.dtype()) ? x | 1 : astype(select(real(x) < 0, -1, 1), x.dtype());
}

/// The same for limits: it has no -0 to tie with 0.
Array comparable(const Array& x) { return jit::is_float(x.dtype()) ? x + 0 : x; }

class Generator {
 public:
  Generator(std::uint64_t seed, std::int64_t most_elements)
      : random_(seed), most_elements_(most_elements) {}

  RandomGraph run() && {
    note("input", input(shape()));
    for (std::int64_t steps = 2 + below(14); steps > 0; --steps) {
      try {
        step();
      } catch (const TypeError&) {
        graph_.description += "(refused)\n";
      }
    }
    graph_.results.push_back(values_.back());
    while (below(3) == 0) graph_.results.push_back(any_value());
    return std::move(graph_);
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  int axis_of(const Array& x) { return static_cast<int>(below(x.ndim())); }
  const auto& pick(const auto& list) { return list[below(std::ssize(list))]; }
  Array any_value() { return below(3) == 0 ? pick(values_) : values_.back(); }
  DType type() { return below(2) == 0 ? pick(jit::all_types) : pick(std::array{float32, int32}); }

  void note(std::string_view what, const Array& value) {
    graph_.description +=
        fmt::format("{}: {}{}\n", what, to_string(value.dtype()), to_string(value.shape()));
    values_.push_back(value);
  }

  Shape shape() {
    while (true) {
      Shape result;
      for (std::int64_t rank = below(5); rank > 0; --rank) result.push_back(pick(extents));
      if (jit::element_count(result) > most_elements_ || std::ranges::count(result, 65537) > 1)
        continue;
      if (!result.empty() && below(30) == 0) result[below(result.size())] = 0;
      return result;
    }
  }

  Shape permutation(int rank) {
    std::vector<int> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    for (int k = rank; k > 1; --k) std::swap(axes[k - 1], axes[below(k)]);
    return axes;
  }

  /// Dense, or permuted, reversed or padded in memory.
  Array input(const Shape& wanted, std::optional<DType> dtype = {}) {
    if (!dtype) dtype = type();
    if (wanted.empty() || below(2) == 0) return sample(wanted, *dtype, random_(), true);
    const Shape order = permutation(wanted.size());
    Shape stored = wanted;
    Shape back = wanted;
    std::vector<Index> window;
    for (int k = 0; k < wanted.size(); ++k) {
      const std::int64_t step = pick(std::array{1, 1, 1, 1, -1, 2, -3});
      const std::int64_t length = wanted[order[k]] * std::abs(step);
      stored[k] = length + (step > 0 ? below(2) : 0);
      window.emplace_back(step > 0 ? Slice(stored[k] - length, {}, step) : Slice({}, {}, step));
      back[order[k]] = k;
    }
    return permute_dims(sample(stored, *dtype, random_(), true)(window), back);
  }

  /// An array that broadcasts to `wanted`.
  Array partner(const Shape& wanted, std::optional<DType> dtype = {}) {
    const Array old = pick(values_);
    if (Shape both = wanted;
        below(4) != 0 && jit::broadcast_into(both, old.shape()) && both == wanted) {
      return dtype && !jit::is_complex(old.dtype()) ? astype(old, *dtype)
             : dtype                                ? input(wanted, dtype)
                                                    : old;
    }
    Shape own;
    for (std::int64_t axis = below(3) == 0 ? below(wanted.size() + 1) : 0; axis < wanted.size();
         ++axis) {
      own.push_back(below(4) == 0 ? 1 : wanted[axis]);
    }
    return input(own, dtype);
  }

  void map(const Array& x) {
    const jit::OpInfo* op = &pick(jit::public_ops());
    Array other = partner(x.shape(), below(2) == 0 ? std::optional(x.dtype()) : std::nullopt);
    while (!is_exact(op->op, op->arity == 1 ? x.dtype() : result_type(x.dtype(), other.dtype()))) {
      op = &pick(jit::public_ops());
    }
    const bool reads_sign = op->op == Op::signbit || op->op == Op::copysign;
    const Array first = reads_sign ? without_nan(x) : x;
    if (reads_sign) other = without_nan(other);
    std::vector<Operand> operands = {first, other, first};
    if (op->op != Op::pow && below(3) == 0) operands[1] = below(9);
    if (op->arity == 2 && below(2) == 0) std::swap(operands[0], operands[1]);
    note(op->name, dsl::apply(op->op, std::span(operands).first(op->arity)));
  }

  std::vector<Index> basic_index(const Array& x) {
    std::vector<Index> indices;
    for (const std::int64_t extent : x.shape()) {
      if (below(10) == 0 && x.ndim() < 6) indices.emplace_back(newaxis);
      const std::int64_t step = pick(std::array{1, 1, 1, 2, 3, -1, -2});
      const std::int64_t margin = below(4) == 0 ? below(extent + 1) : below(2);
      if (extent > 0 && below(6) == 0) {
        indices.emplace_back(below(2 * extent) - extent);
      } else if (below(2) == 0) {
        indices.emplace_back(Slice({}, {}, step));
      } else {
        indices.emplace_back(step > 0 ? Slice(margin, extent - below(2), step)
                                      : Slice({}, margin, step));
      }
    }
    return indices;
  }

  Array reshaped(const Array& x) {
    std::int64_t rest = x.size();
    Shape result;
    for (int tries = 0; tries < 8 && result.size() < 4; ++tries) {
      const std::int64_t factor =
          below(2) == 0 || x.ndim() == 0 ? pick(extents) : x.shape()[axis_of(x)];
      if (factor == 0 || rest % factor != 0 || (rest == 0 && factor > 5)) continue;
      result.push_back(factor);
      rest /= factor;
    }
    result.push_back(rest);
    std::swap(result[result.size() - 1], result[below(result.size())]);
    return reshape(x, result);
  }

  Array widened(const Array& x) {
    const std::int64_t copies = pick(extents);
    if (x.size() == 0 || x.size() * copies > most_elements_ || x.ndim() > 5) return copy(x);
    const std::int64_t axis = below(x.ndim() + 1);
    const Array expanded = expand_dims(x, axis);
    Shape wide = expanded.shape();
    wide[axis] = copies;
    return broadcast_to(expanded, wide);
  }

  Shape some_axes(const Array& x) {
    Shape axes = axis_of(x);
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (axis != axes[0] && below(3) == 0) axes.push_back(axis);
    }
    return axes;
  }

  /// Notes a value that may have grown, unless it has grown too much.
  void offer(std::string_view what, const Array& value) {
    if (value.size() <= 2 * most_elements_ && value.ndim() <= 7) note(what, value);
  }

  void reduce(const Array& x, const Shape& axes, bool keepdims) {
    const auto as = [&](std::string_view name, const Array& value) {
      note(fmt::format("{} over {}", name, to_string(axes)), value);
    };
    const ReduceOptions options = {axes, keepdims};
    const SumOptions totals = {.axis = axes, .keepdims = keepdims};
    SearchOptions search = {axes[0], keepdims};
    if (axes.size() == x.ndim()) search.axis.reset();
    switch (below(x.size() == 0 ? 8 : 13)) {
      case 0: return as("prod", prod(multipliable(x), totals));
      case 1: return as("any", any(x, options));
      case 2: return as("all", all(x, options));
      case 3: return as("count_nonzero", count_nonzero(x, options));
      case 4: return as("mean", mean(summable(astype(real(x), float32)), options));
      case 8: return as("min", min(comparable(x), options));
      case 9:
      case 10: return as("max", max(comparable(x), options));
      case 11: return as("argmin", argmin(x, search));
      case 12: return as("argmax", argmax(x, search));
      default: return as("sum", sum(summable(x), totals));
    }
  }

  /// Reductions that feed each other through broadcasts, as in a softmax.
  void normalise(Array x) {
    Shape axes = some_axes(x);
    for (std::int64_t rounds = 1 + below(3); rounds > 0; --rounds) {
      reduce(x, axes, true);
      note("add the reduction", x = x + values_.back());
      if (below(4) == 0) axes = some_axes(x);
    }
  }

  /// Reductions of something much larger than its operands, as in pairwise distances.
  void reduce_pairs(const Array& x) {
    const Array wide = widened(x);
    note("pairs", wide + partner(wide.shape(), x.dtype()));
    for (int round = 0; round < 2 && values_.back().ndim() > 0; ++round) {
      const Array inner = values_.back();
      reduce(inner, axis_of(inner), below(3) == 0);
    }
  }

  void scan(const Array& x, int axis) {
    const CumulativeSumOptions options = {.axis = axis, .include_initial = below(4) == 0};
    const auto as = [&](std::string_view name, const Array& value) {
      note(fmt::format("{} along {}", name, axis), value);
    };
    switch (below(6)) {
      case 0: return as("cumulative_prod", cumulative_prod(multipliable(x), options));
      case 1: return as("cumulative_min", cumulative_min(comparable(x), {axis}));
      case 2: return as("cumulative_max", cumulative_max(comparable(x), {axis}));
      case 3: return as("diff", diff(x, {axis, below(4)}));
      default: return as("cumulative_sum", cumulative_sum(summable(x), options));
    }
  }

  Array joined(const Array& x, int axis) {
    std::vector<Array> parts = {x};
    for (std::int64_t count = below(8) == 0 ? 10 : 1 + below(3); count > 0; --count) {
      Shape shape = x.shape();
      if (below(4) != 0) shape[axis] = std::min(pick(extents), shape[axis] + 1) - below(2);
      const Array part = broadcast_to(partner(shape, x.dtype()), shape);
      parts.insert(parts.begin() + below(std::ssize(parts) + 1), part);
    }
    return concat(parts, {axis});
  }

  Array padded(const Array& x) {
    std::vector<PadWidths::Pair> widths(x.ndim(), {0, 0});
    for (const std::int64_t axis : some_axes(x)) widths[axis] = {below(3), below(below(9) + 1)};
    return pad(x, widths, {static_cast<PadMode>(below(x.size() == 0 ? 1 : 4)), below(9)});
  }

  void rearrange(const Array& x, int axis) {
    const std::int64_t extent = x.shape()[axis];
    const std::int64_t shift = below(3) == 0 ? below(extent + 1) : below(5) - 2;
    switch (below(12)) {
      case 0: return note("roll", below(3) == 0 ? roll(x, shift) : roll(x, shift, {some_axes(x)}));
      case 1:
      case 2: return note("neighbours", roll(x, shift, {axis}) + roll(x, -1, {axis_of(x)}) + x);
      case 3:
      case 4: return offer("pad", padded(x));
      case 5:
      case 6: return offer("concat", joined(x, axis));
      case 7: {
        const Array other = broadcast_to(partner(x.shape()), x.shape());
        return offer("stack", stack({x, other, x}, {below(x.ndim() + 1)}));
      }
      case 8: return offer("tile", tile(x, {1 + below(3), 1 + below(3)}));
      case 9: return offer("repeat", repeat(x, 1 + below(4), {axis}));
      case 10:
        if (x.ndim() > 1) note("triangle", (below(2) == 0 ? tril : triu)(x, {shift}));
        return;
      default:
        return offer("windows", sliding_window_view(x, std::min(1 + below(5), extent), {axis}));
    }
  }

  /// Positions along the axis, some counted from its end.
  Array positions(std::int64_t extent, bool distinct) {
    std::vector<std::int64_t> list(distinct ? extent : std::min(pick(extents), 2 * extent));
    std::iota(list.begin(), list.end(), 0);
    for (std::int64_t k = std::ssize(list); k > 0; --k) {
      std::swap(list[k - 1], list[below(k)]);
      list[k - 1] = (distinct ? list[k - 1] : below(extent)) - (below(4) == 0 ? extent : 0);
    }
    list.resize(distinct ? 1 + below(extent) : list.size());
    return below(2) == 0 ? array(list) : astype(array(list), int32);
  }

  std::vector<Index> array_index(const Array& x, int axis, bool distinct) {
    std::vector<Index> indices(axis, Slice({}, {}, below(4) == 0 ? -2 : 1));
    indices.emplace_back(positions(x.shape()[axis], distinct));
    return indices;
  }

  void gather(const Array& x, int axis) {
    if (below(2) == 0) return offer("gather", x(array_index(x, axis, false)));
    const Array computed = broadcast_to(partner(x.shape(), int32), x.shape());
    const IndexMode mode = below(2) == 0 ? IndexMode::clip : IndexMode::wrap;
    note("take_along_axis", take_along_axis(x, computed, {axis, mode}));
  }

  /// Often from the array's own elements, and into a buffer that nothing else holds.
  void update(Array x, int axis) {
    if (below(2) == 0) eval(x = copy(x));
    for (std::int64_t rounds = 1 + below(3); rounds > 0; --rounds) {
      std::vector<Index> at = below(4) == 0 ? array_index(x, axis, true) : basic_index(x);
      const std::int64_t kind = below(5);
      const Array value = kind == 0   ? flip(x(at))
                          : kind == 1 ? flip(x, {axis})(at)
                          : kind == 2 ? roll(x, 1, {axis})(at) + x(at)
                                      : partner(x(at).shape(), x.dtype());
      x.set(at, value);
    }
    note("set", x);
  }

  void accumulate(const Array& x, int axis) {
    const std::vector<Index> at = array_index(x, axis, false);
    note("scatter_add", scatter_add(summable(x), at, summable(partner(x(at).shape(), x.dtype()))));
  }

  void step_along_axes(const Array& x) {
    const int axis = axis_of(x);
    switch (below(x.size() == 0 ? 11 : 15)) {
      case 0:
      case 1:
      case 2: return reduce(x, some_axes(x), below(2) == 0);
      case 3: return normalise(x);
      case 4: return reduce_pairs(x);
      case 5:
      case 6: return scan(x, axis);
      case 11: return gather(x, axis);
      case 12:
      case 13: return update(x, axis);
      case 14: return accumulate(x, axis);
      default: return rearrange(x, axis);
    }
  }

  void step() {
    const Array x = any_value();
    if (x.ndim() > 0 && below(4) < quarters_along_axes_) return step_along_axes(x);
    switch (below(16)) {
      case 0: return note("astype", astype(x, type()));
      case 1: return note("bitcast", bitcast(without_nan(x), type()));
      case 2:
      case 3: return note("index", x(basic_index(x)));
      case 4: return note("permute_dims", permute_dims(x, permutation(x.ndim())));
      case 5:
      case 6: return note("reshape", reshaped(x));
      case 7: return note("broadcast_to", widened(x));
      case 8: {
        const Array condition = partner(x.shape(), bool_);
        return note("select", select(condition, x, partner(x.shape())));
      }
      case 9:
        if (below(2) == 0) return note("arange", x + reshape(arange(x.size()), x.shape()));
        eval(x);
        return note("eval", x);
      default: return map(x);
    }
  }

  std::mt19937_64 random_;
  std::int64_t most_elements_;
  /// Programs range from purely elementwise to mostly reductions, stencils and indexing.
  std::int64_t quarters_along_axes_ = below(4);
  std::vector<Array> values_;
  RandomGraph graph_;
};

}  // namespace

RandomGraph random_graph(std::uint64_t seed, std::int64_t most_elements) {
  return Generator(seed, most_elements).run();
}

}  // namespace ingot::testing
