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

  void step() {
    const Array x = any_value();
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
  std::vector<Array> values_;
  RandomGraph graph_;
};

}  // namespace

RandomGraph random_graph(std::uint64_t seed, std::int64_t most_elements) {
  return Generator(seed, most_elements).run();
}

}  // namespace ingot::testing
