#include "tests/support/random_script.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "backends/reference/scalar.h"
#include "jit/support/op.h"
#include "jit/support/types.h"
#include "tests/support/draft.h"

namespace ingot::testing {
namespace {

using fmt::format;
using jit::Op;

bool is_exact(Op op, DType type) {
  const bool composed =
      jit::is_complex(type) && (op == Op::abs || op == Op::sqrt || op == Op::sign);
  return !reference::rounds_freely(op, type) && !composed;
}

// These guards lie inside the step that needs them, so that shrinking never parts the two.

/// Which NaN an operation gives is not defined, so its bits must not reach a result.
std::string without_nan(const Variable& x) {
  return jit::is_float(x.type) ? format("select(isnan({0}), 1, {0})", x) : x.name;
}

/// Values of the same type whose sums do not depend on the order.
std::string summable(const Variable& x) {
  if (jit::kind_of(x.type) < jit::Kind::floating) return x.name;
  return format("astype((int32(real({})) & 15) - 7, {})", x, to_string(x.type));
}

/// The same for products, which these keep from vanishing.
std::string multipliable(const Variable& x) {
  if (x.type == bool_) return x.name;
  return jit::is_integer(x.type)
             ? format("{} | 1", x)
             : format("astype(select(real({}) < 0, -1, 1), {})", x, to_string(x.type));
}

/// The same for limits: it has no -0 to tie with 0.
std::string comparable(const Variable& x) {
  return jit::is_float(x.type) ? x.name + " + 0" : x.name;
}

class Generator : Draft {
 public:
  Generator(std::uint64_t seed, std::int64_t most_elements) : Draft(seed, most_elements) {}

  Script run() && {
    keep(input(any_shape()));
    for (std::int64_t steps = 2 + below(14); steps > 0; --steps) {
      try {
        step();
      } catch (const TypeError&) {  // NOLINT(bugprone-empty-catch): such a step is left out.
      }
    }
    script_.results = variables_in(variables_.back().name);
    while (one_in(3)) script_.results.push_back(variables_in(any_variable().name)[0]);
    return std::move(script_);
  }

 private:
  int axis_of(const Variable& x) { return static_cast<int>(below(x.rank())); }
  Variable any_variable() { return one_in(3) ? pick(variables_) : variables_.back(); }

  /// Later steps may build on it, unless it has grown too much.
  void keep(const Variable& x) {
    if (x.size <= 2 * most_elements_ && x.rank() <= 7) variables_.push_back(x);
  }

  Variable spread(const Shape& shape, std::optional<DType> type = {}) {
    return let("broadcast_to({}, {})", partner(shape, type), to_string(shape));
  }

  Variable map(const Variable& x) {
    const Variable other = partner(x.shape, one_in(2) ? std::optional(x.type) : std::nullopt);
    jit::OpInfo op = pick(jit::public_ops());
    while (!is_exact(op.op, op.arity == 1 ? x.type : result_type(x.type, other.type)))
      op = pick(jit::public_ops());
    const bool reads_sign = op.op == Op::signbit || op.op == Op::copysign;
    std::string first = reads_sign ? without_nan(x) : x.name;
    std::string second = reads_sign ? without_nan(other) : other.name;
    if (op.op != Op::pow && one_in(3)) second = std::to_string(below(9));
    if (op.arity == 1) return let("{}({})", op.name, first);
    if (op.arity == 3) return let("{0}({1}, {2}, {1})", op.name, first, second);
    if (one_in(2)) std::swap(first, second);
    return let("{}({}, {})", op.name, first, second);
  }

  std::string basic_index(const Variable& x) {
    std::string index;
    for (const std::int64_t extent : x.shape) {
      if (one_in(10) && x.rank() < 6) index += "None, ";
      const std::int64_t step = pick(std::array{1, 1, 1, 2, 3, -1, -2});
      const std::int64_t margin = one_in(4) ? below(extent + 1) : below(2);
      if (extent > 0 && one_in(6)) {
        index += format("{}, ", below(2 * extent) - extent);
      } else if (one_in(2)) {
        index += format("::{}, ", step);
      } else {
        index += step > 0 ? format("{}:{}:{}, ", margin, extent - below(2), step)
                          : format(":{}:{}, ", margin, step);
      }
    }
    return index + "...";
  }

  Variable reshaped(const Variable& x) {
    std::int64_t rest = x.size;
    Shape result;
    for (int tries = 0; tries < 8 && result.size() < 4; ++tries) {
      const std::int64_t factor = one_in(2) || x.rank() == 0 ? any_extent() : x.shape[axis_of(x)];
      if (factor == 0 || rest % factor != 0 || (rest == 0 && factor > 5)) continue;
      result.push_back(factor);
      rest /= factor;
    }
    result.push_back(rest);
    std::swap(result[result.size() - 1], result[below(result.size())]);
    return let("reshape({}, {})", x, to_string(result));
  }

  Variable widened(const Variable& x) {
    const std::int64_t copies = any_extent();
    if (x.size == 0 || x.size * copies > most_elements_ || x.rank() > 5) return let("copy({})", x);
    const std::int64_t axis = below(x.rank() + 1);
    Variable expanded = let("expand_dims({}, {})", x, axis);
    expanded.shape[axis] = copies;
    return let("broadcast_to({}, {})", expanded, to_string(expanded.shape));
  }

  Shape some_axes(const Variable& x) {
    Shape axes = axis_of(x);
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (axis != axes[0] && one_in(3)) axes.push_back(axis);
    }
    return axes;
  }

  Variable reduce(const Variable& x, const Shape& axes, const char* keepdims) {
    const auto of = [&](std::string_view name, const std::string& operand) {
      std::string axis = to_string(axes);
      if (name.starts_with("arg")) axis = axes.size() == x.rank() ? "None" : format("{}", axes[0]);
      return let("{}({}, axis={}, keepdims={})", name, operand, axis, keepdims);
    };
    switch (below(x.size == 0 ? 8 : 13)) {
      case 0: return of("prod", multipliable(x));
      case 1: return of("any", x.name);
      case 2: return of("all", x.name);
      case 3: return of("count_nonzero", x.name);
      case 4: return of("mean", format("float32((int32(real({})) & 15) - 7)", x));
      case 8: return of("min", comparable(x));
      case 9:
      case 10: return of("max", comparable(x));
      case 11: return of("argmin", x.name);
      case 12: return of("argmax", x.name);
      default: return of("sum", summable(x));
    }
  }

  /// Reductions that feed each other through broadcasts, as in a softmax.
  Variable normalised(Variable x) {
    Shape axes = some_axes(x);
    for (std::int64_t rounds = 1 + below(3); rounds > 0; --rounds) {
      keep(reduce(x, axes, "True"));
      x = let("{} + {}", x, variables_.back());
      if (one_in(4)) axes = some_axes(x);
    }
    return x;
  }

  /// Reductions of something much larger than its operands, as in pairwise distances.
  Variable reduce_pairs(const Variable& x) {
    const Variable wide = widened(x);
    Variable pairs = let("{} + {}", wide, partner(wide.shape, x.type));
    for (int round = 0; round < 2 && pairs.rank() > 0; ++round) {
      keep(pairs);
      pairs = reduce(pairs, axis_of(pairs), maybe(3));
    }
    return pairs;
  }

  Variable scan(const Variable& x, int axis) {
    const std::string options = format("axis={}, include_initial={}", axis, maybe(4));
    switch (below(6)) {
      case 0: return let("cumulative_prod({}, {})", multipliable(x), options);
      case 1: return let("cumulative_min({}, {})", comparable(x), axis);
      case 2: return let("cumulative_max({}, {})", comparable(x), axis);
      case 3: return let("diff({}, {}, {})", x, below(4), axis);
      default: return let("cumulative_sum({}, {})", summable(x), options);
    }
  }

  Variable joined(const Variable& x, int axis) {
    std::string parts = x.name;
    for (std::int64_t count = one_in(8) ? 10 : 1 + below(3); count > 0; --count) {
      Shape shape = x.shape;
      if (!one_in(4)) shape[axis] = std::min(any_extent(), shape[axis] + 1) - below(2);
      const Variable part = spread(shape, x.type);
      parts = one_in(2) ? format("{}, {}", part, parts) : format("{}, {}", parts, part);
    }
    return let("concat([{}], {})", parts, axis);
  }

  Variable padded(const Variable& x) {
    const Shape axes = some_axes(x);
    std::string widths;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const bool grows = std::ranges::count(axes, axis) > 0;
      widths += grows ? to_string(Shape{below(3), below(below(9) + 1)}) + ", " : "(0, 0), ";
    }
    if (x.size == 0 || one_in(4))
      return let("pad({}, [{}], constant_values={})", x, widths, below(9));
    return let("pad({}, [{}], '{}')", x, widths, pick(std::array{"edge", "reflect", "wrap"}));
  }

  /// A few steps of a stencil, which on large arrays go strip by strip.
  Variable smoothed(Variable x, int axis, std::int64_t shift) {
    for (std::int64_t rounds = 1 + below(4); rounds > 0; --rounds)
      x = let("roll({0}, {1}, {2}) + roll({0}, -1, {3}) + {0}", x, shift, axis, axis_of(x));
    return x;
  }

  Variable rearranged(const Variable& x, int axis) {
    const std::int64_t extent = x.shape[axis];
    const std::int64_t shift = one_in(3) ? below(extent + 1) : below(5) - 2;
    switch (below(12)) {
      case 0:
        return let("roll({}, {}, {})", x, shift, one_in(3) ? "None" : to_string(some_axes(x)));
      case 1:
      case 2: return smoothed(x, axis, shift);
      case 3:
      case 4: return padded(x);
      case 5:
      case 6: return joined(x, axis);
      case 7: {
        const Variable other = spread(x.shape);
        return let("stack([{0}, {1}, {0}], {2})", x, other, below(x.rank() + 1));
      }
      case 8: return let("tile({}, {})", x, to_string(Shape{1 + below(3), 1 + below(3)}));
      case 9: return let("repeat({}, {}, {})", x, 1 + below(4), axis);
      case 10: return x.rank() < 2 ? x : let("{}({}, {})", one_in(2) ? "tril" : "triu", x, shift);
      default:
        return let("sliding_window_view({}, {}, {})", x, std::min(1 + below(5), extent), axis);
    }
  }

  /// Positions along the axis, some counted from its end.
  std::string array_index(const Variable& x, int axis, bool distinct) {
    const std::int64_t extent = x.shape[axis];
    std::vector<std::int64_t> list(distinct ? extent : std::min(any_extent(), 2 * extent));
    std::iota(list.begin(), list.end(), 0);
    for (std::int64_t k = std::ssize(list); k > 0; --k) {
      std::swap(list[k - 1], list[below(k)]);
      list[k - 1] = distinct ? list[k - 1] : below(extent);
      if (one_in(4)) list[k - 1] -= extent;
    }
    list.resize(distinct ? 1 + below(extent) : list.size());
    std::string index;
    for (int before = 0; before < axis; ++before) index += one_in(4) ? "::-2, " : ":, ";
    if (one_in(4)) {
      const std::int64_t first = extent > 1 ? below(2) : 0;
      const std::int64_t step = 1 + below(3);
      return index + format("arange({}, {}, {}, dtype={})", first, extent, step,
                            one_in(2) ? "int32" : "int64");
    }
    return index + format(fmt::runtime(one_in(2) ? "{}" : "int32({})"), given(array(list)));
  }

  Variable gathered(const Variable& x, int axis) {
    if (one_in(2)) return let("{}[{}]", x, array_index(x, axis, false));
    const Variable places = spread(x.shape, int32);
    return let("take_along_axis({}, {}, {}, mode='{}')", x, places, axis,
               one_in(2) ? "clip" : "wrap");
  }

  Shape shape_at(const Variable& x, const std::string& index) {
    return evaluate_in(script_, format("{}[{}]", x, index)).shape();
  }

  /// Often from the array's own elements, and into a buffer that nothing else holds.
  Variable updated(const Variable& x, int axis) {
    std::string text = format(fmt::runtime(one_in(2) ? "$ = eval(copy({}))" : "$ = {}"), x);
    for (std::int64_t rounds = 1 + below(3); rounds > 0; --rounds) {
      const std::string at = one_in(4) ? array_index(x, axis, true) : basic_index(x);
      const std::int64_t kind = below(5);
      text += format("; $[{}] = ", at);
      text += kind == 0   ? format("flip($[{}])", at)
              : kind == 1 ? format("flip($, {})[{}]", axis, at)
              : kind == 2 ? format("roll($, 1, {0})[{1}] + $[{1}]", axis, at)
                          : partner(shape_at(x, at), x.type).name;
    }
    return define(text);
  }

  Variable accumulated(const Variable& x, int axis) {
    const Variable moved = let("moveaxis({}, {}, 0)", x, axis);
    const std::string at = array_index(moved, 0, false);
    const Variable terms = partner(shape_at(moved, at), x.type);
    return let("scatter_add({}, {}, {})", summable(moved), at, summable(terms));
  }

  /// What a library may compute, from operands that it reads in place where it can.
  Variable library_call(const Variable& x, int axis) {
    if (one_in(3))
      return let("{}({}, axis={})", one_in(2) ? "sort" : "argsort", comparable(x), axis);
    Variable left = let("{}", summable(x));
    const std::int64_t terms = x.shape[x.rank() - 1];
    const Variable right = spread({terms, std::min(any_extent(), 2 * terms)}, x.type);
    if (x.size * right.shape[1] > 64 * most_elements_) return left;
    const Variable moved = let("moveaxis(eval(copy(moveaxis({0}, {1}, 0))), 0, {1})", left, axis);
    return let("{} @ ({}) + 0", one_in(2) ? left : moved, summable(right));
  }

  Variable convolved(const Variable& x) {
    Shape window;
    for (int axis = std::max(0, x.rank() - 1 - one_in(2)); axis < x.rank(); ++axis)
      window.push_back(std::min(1 + below(5), x.shape[axis]));
    const Variable kernel = spread(window, x.type);
    return let("convolve({}, {}, '{}') + 0", summable(x), summable(kernel),
               pick(std::array{"full", "same", "valid"}));
  }

  Variable along_axes(const Variable& x) {
    const int axis = axis_of(x);
    switch (below(x.size == 0 ? 11 : 17)) {
      case 0:
      case 1:
      case 2: {
        const Shape axes = some_axes(x);
        return reduce(x, axes, maybe(2));
      }
      case 3: return normalised(x);
      case 4: return reduce_pairs(x);
      case 5:
      case 6: return scan(x, axis);
      case 11: return gathered(x, axis);
      case 12:
      case 13: return updated(x, axis);
      case 14: return accumulated(x, axis);
      case 15: return library_call(x, axis);
      case 16: return convolved(x);
      default: return rearranged(x, axis);
    }
  }

  Variable elementwise_or_view(const Variable& x) {
    switch (below(16)) {
      case 0: return let("astype({}, {})", x, to_string(any_type()));
      case 1: return let("bitcast({}, {})", without_nan(x), to_string(any_type()));
      case 2:
      case 3: return let("{}[{}]", x, basic_index(x));
      case 4: return let("permute_dims({}, {})", x, to_string(permutation(x.rank())));
      case 5:
      case 6: return reshaped(x);
      case 7: return widened(x);
      case 8: {
        const Variable condition = partner(x.shape, bool_);
        return let("select({}, {}, {})", condition, x, partner(x.shape));
      }
      case 9:
        if (one_in(2)) return let("eval({})", x);
        return let("{} + reshape(arange({}), {})", x, x.size, to_string(x.shape));
      default: return map(x);
    }
  }

  void step() {
    const Variable x = any_variable();
    keep(x.rank() > 0 && below(4) < quarters_along_axes_ ? along_axes(x) : elementwise_or_view(x));
  }

  /// Programs range from purely elementwise to mostly reductions, stencils and indexing.
  std::int64_t quarters_along_axes_ = below(4);
};

}  // namespace

Script random_script(std::uint64_t seed, std::int64_t most_elements) {
  const DeviceScope scope(Device("reference"));
  return Generator(seed, most_elements).run();
}

}  // namespace ingot::testing
