#include "jit/reduction.h"

#include <bit>
#include <cmath>
#include <ranges>

#include "jit/access.h"
#include "jit/value.h"

namespace ingot::jit {
namespace {

/// An accumulator takes at most this many steps before a loop is cut into blocks, each with a fresh
/// one. The error of a sum then grows with the square root of its length, not with its length.
constexpr std::int64_t most_steps = 256;

bool finds(Op op) { return op == Op::argmin || op == Op::argmax; }

Op primitive(Op op, DType type) {
  if (finds(op)) op = op == Op::argmin ? Op::minimum : Op::maximum;
  if (type != bool_) return op;
  return op == Op::add || op == Op::maximum ? Op::bitwise_or : Op::bitwise_and;
}

Value combine(Op op, Value a, Value b) { return apply(primitive(op, a.type()), a, b); }

/// Where a sum starts. It is +0, so a sum of zeros is never negative.
Value start_of(Op op, Value x) {
  return op == Op::add ? like(x, 0) : identity_of(*x.builder, op, x.type());
}

Value comparable(Value x) { return x.type() == bool_ ? convert(x, uint8) : x; }

/// Whether a later `x` takes over from `best`. The first NaN stays.
Value is_better(Op op, Value x, Value best) {
  const Value no_better = op == Op::argmin ? x >= best : x <= best;
  return is_float(x.type()) ? ~no_better & (best == best) : ~no_better;
}

/// Turns a float's bits into an integer of the same order, or back.
Value flip_negatives(Value bits) {
  return bits ^ ((bits >> (bits_of(bits.type()) - 1)) & highest(bits.type()));
}

}  // namespace

Value identity_of(Builder& builder, Op op, DType type) {
  if (type == bool_) return builder.bits(type, primitive(op, type) == Op::bitwise_and);
  switch (primitive(op, type)) {
    case Op::add: return builder.number(type, -0.0);
    case Op::multiply: return builder.integer(type, 1);
    case Op::minimum:
      return is_float(type) ? builder.number(type, INFINITY) : builder.bits(type, highest(type));
    default:
      return is_float(type) ? builder.number(type, -INFINITY) : builder.integer(type, lowest(type));
  }
}

Values scan_step(RegionId loop, bool on_lanes, Op op, Value start, Values elements) {
  Builder& builder = *start.builder;
  const Value identity = identity_of(builder, op, start.type());
  const Value carried = builder.carry(loop, start);
  for (std::size_t k = 1; k < elements.size(); ++k)
    elements[k] = combine(op, elements[k - 1], elements[k]);
  Value total = elements.back();
  if (on_lanes) {
    const Value so_far =
        builder.across_lanes(Code::lane_scan, primitive(op, total.type()), {total, identity});
    const Value earlier = builder.across_lanes(Code::lane_before, Op::add, {so_far, identity});
    for (Value& element : elements) element = combine(op, earlier, element);
    elements.back() = so_far;
    total = builder.across_lanes(Code::lane_last, Op::add, {so_far});
  }
  builder.yield(carried, combine(op, carried, total));
  for (Value& element : elements) element = combine(op, carried, element);
  return elements;
}

Value reduce_unrolled(Op op, Values elements) {
  Builder& builder = *elements[0].builder;
  if (finds(op)) {
    Value best = comparable(elements[0]);
    Value place = builder.integer(int32, 0);
    for (int k = 1; k < std::ssize(elements); ++k) {
      const Value better = is_better(op, comparable(elements[k]), best);
      best = select(better, comparable(elements[k]), best);
      place = select(better, k, place);
    }
    return convert(place, int64);
  }
  // Pairwise, which is both more accurate and less of a chain.
  for (std::size_t width = 1; width < elements.size(); width *= 2) {
    for (std::size_t k = 0; k + width < elements.size(); k += 2 * width) {
      elements[k] = combine(op, elements[k], elements[k + width]);
    }
  }
  return op == Op::add && is_float(elements[0].type()) ? elements[0] + 0 : elements[0];
}

Index Reductions::open(ReductionLoops& loops, const Key& key, std::int64_t extent, bool on_lanes) {
  const auto parent = [&] { return loops.regions.empty() ? key.parent : loops.regions.back(); };
  const int width = on_lanes ? lanes_ : 1;
  auto steps = static_cast<double>(ceil_divide(extent, width));
  Value begin = addressing_.number(0);
  Value end = addressing_.extent(extent);
  if (steps > most_steps) {
    const auto root = static_cast<std::uint64_t>(std::sqrt(steps));
    const auto block =
        static_cast<std::int64_t>(std::max<std::uint64_t>(std::bit_ceil(root), 64)) * width;
    const std::int64_t count = ceil_divide(extent, block);
    loops.regions.push_back(builder_.open(Code::loop, parent(), {begin, addressing_.extent(count)},
                                          static_cast<double>(count)));
    begin = builder_.counter(parent()) * addressing_.extent(block);
    end = apply(Op::minimum, begin + addressing_.extent(block), end);
    steps /= static_cast<double>(count);
  }
  loops.regions.push_back(builder_.open(on_lanes ? Code::lane_loop : Code::loop, parent(),
                                        {begin, end}, steps,
                                        on_lanes && target_.is_simd() && extent % lanes_ == 0));
  if (on_lanes && !target_.is_simd()) builder_.allow_regrouping(parent());
  const Index variable = algebra_.variable(extent);
  addressing_.bind(variable, builder_.counter(parent()));
  if (on_lanes && loops.regions.size() == 1)
    rows.push_back({variable, parent(), extent, key.stage});
  return variable;
}

const ReductionLoops& Reductions::loops(const Key& key) {
  const auto [entry, is_new] = loops_.try_emplace(key);
  ReductionLoops& loops = entry->second;
  if (!is_new) return loops;
  loops.on_lanes = key.on_lanes;
  if (key.joined) {
    loops.positions = unflatten(
        algebra_, open(loops, key, element_count(key.extents), key.on_lanes), key.extents);
    return loops;
  }
  for (const std::int64_t extent : key.extents) {
    const bool is_last = loops.positions.size() + 1 == key.extents.size();
    loops.positions.push_back(open(loops, key, extent, key.on_lanes && is_last));
  }
  return loops;
}

Value Reductions::find(const ReductionLoops& loops, Op op, Value x) {
  const DType position_type = algebra_.range(loops.positions[0]).high < INT32_MAX ? int32 : int64;
  Value place = convert(addressing_.value(loops.positions[0]), position_type);
  // If nothing beats the identity then every element equals it, and the first is the answer.
  for (const RegionId region : std::views::reverse(loops.regions)) {
    const Value best = builder_.carry(region, start_of(op, x));
    const Value best_place = builder_.carry(region, like(place, 0));
    const Value better = is_better(op, x, best);
    x = builder_.yield(best, select(better, x, best));
    place = builder_.yield(best_place, select(better, place, best_place));
  }
  if (loops.on_lanes) {
    const Value best = builder_.across_lanes(Code::lane_reduce, primitive(op, x.type()), {x});
    const Value candidate = select((x == best) | (x != x), place, highest(position_type));
    place = builder_.across_lanes(Code::lane_reduce, Op::minimum, {candidate});
  }
  return convert(place, int64);
}

Value Reductions::reduce(const ReductionLoops& loops, Op op, Value x) {
  if (finds(op)) return find(loops, op, comparable(x));
  // A lone work-item's compiler vectorises the extreme of integers, but not one that keeps NaN.
  if (target_.group_size == 1 && loops.on_lanes && is_float(x.type()) &&
      (op == Op::minimum || op == Op::maximum)) {
    const DType type = integer_type(bytes_of(x.type()), true);
    const Value nan = identity_of(builder_, op == Op::minimum ? Op::maximum : Op::minimum, type);
    const Value key = select(x != x, nan, flip_negatives(bitcast(x, type)));
    return bitcast(flip_negatives(reduce(loops, op, key)), x.type());
  }
  for (const RegionId region : std::views::reverse(loops.regions)) {
    const Value total = builder_.carry(region, start_of(op, x));
    x = builder_.yield(total, combine(op, total, x));
  }
  return loops.on_lanes ? builder_.across_lanes(Code::lane_reduce, primitive(op, x.type()), {x})
                        : x;
}

}  // namespace ingot::jit
