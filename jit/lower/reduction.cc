#include "jit/lower/reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <ranges>

#include "jit/graph/access.h"
#include "jit/kernel/value.h"

namespace ingot::jit {
namespace {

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

/// Totals that get no elements add nothing, so a short row needs fewer than its order has.
int totals_for(Size row, SumOrder order) {
  const Size runs = row.is_constant() ? ceil_divide(row, order.run) : order.width;
  return runs < order.width ? static_cast<int>(power_of_two_above(runs)) : order.width;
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

bool is_float_extreme(Op op, Value x) {
  return is_float(x.type()) && (op == Op::minimum || op == Op::maximum);
}

DType bits_type(Value x) { return integer_type(bytes_of(x.type()), true); }

/// A maximum is negative only if every element is, and a minimum if any is. Taking the sign from
/// this combination of their bits puts -0 below 0, whatever the order.
Op on_signs(Op op) { return op == Op::maximum ? Op::bitwise_and : Op::bitwise_or; }

Value with_sign(Value extreme, Value bits) {
  return apply(Op::copysign, extreme, bitcast(bits, extreme.type()));
}

}  // namespace

Value identity_of(Builder& builder, Op op, DType type) {
  if (type == bool_) return builder.bits(type, primitive(op, type) == Op::bitwise_and);
  switch (primitive(op, type)) {
    case Op::add: return builder.number(type, -0.0);
    case Op::multiply: return builder.integer(type, 1);
    case Op::bitwise_and: return builder.integer(type, -1);
    case Op::bitwise_or: return builder.integer(type, 0);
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
  Value signs;
  if (elements.size() > 1 && is_float_extreme(op, elements[0])) {
    for (const Value x : elements)
      signs =
          signs ? apply(on_signs(op), signs, bitcast(x, bits_type(x))) : bitcast(x, bits_type(x));
  }
  // Pairwise, which is both more accurate and less of a chain.
  for (std::size_t width = 1; width < elements.size(); width *= 2) {
    for (std::size_t k = 0; k + width < elements.size(); k += 2 * width) {
      elements[k] = combine(op, elements[k], elements[k + width]);
    }
  }
  if (signs) return with_sign(elements[0], signs);
  return op == Op::add && is_float(elements[0].type()) ? elements[0] + 0 : elements[0];
}

Value reduce_in_order(Op op, const Values& elements, Extents extents, SumOrder order) {
  // The totals of the lanes, for the part of the elements that lies along `axes`.
  const auto totals = [&](const auto& self, std::span<const Value> part, Extents axes) -> Values {
    Values all;
    const auto take = [&](std::size_t lane, Value x) {
      lane < all.size() ? void(all[lane] = combine(op, all[lane], x)) : all.push_back(x);
    };
    if (std::ssize(axes) <= order.joined_axes) {
      for (std::size_t k = 0; k < part.size(); ++k) take(k / order.run % order.width, part[k]);
      return all;
    }
    for (const std::size_t each = part.size() / axes[0]; !part.empty(); part = part.subspan(each)) {
      for (std::size_t lane = 0; const Value x : self(self, part.first(each), axes.subspan(1)))
        take(lane++, x);
    }
    return all;
  };
  Values lanes = totals(totals, elements, extents);
  for (std::size_t half = order.width / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half && k + half < lanes.size(); ++k)
      lanes[k] = combine(op, lanes[k], lanes[k + half]);
  }
  return op == Op::add ? lanes[0] + 0 : lanes[0];
}

/// Opens a loop inside those that there are.
RegionId Reductions::nest(ReductionLoops& loops, Code code, Value begin, Value end, double trips,
                          bool whole) {
  const RegionId parent = loops.regions.empty() ? loops.parent : loops.regions.back();
  return loops.regions.emplace_back(builder_.open(code, parent, {begin, end}, trips, whole));
}

/// The bounds of the innermost loop, which has `steps` steps of this width.
std::pair<Value, Value> Reductions::open_blocks(ReductionLoops& loops, Size extent, int width,
                                                double& steps) {
  const Value zero = addressing_.number(0);
  const Value end = addressing_.extent(extent);
  steps = static_cast<double>(ceil_divide(extent.value(), width));
  const std::int64_t block = sum_block(extent, width);
  if (block == 0) return {zero, end};
  const Size count = ceil_divide(extent, block);
  const RegionId blocks =
      nest(loops, Code::loop, zero, addressing_.extent(count), count.estimate());
  const Value begin = builder_.counter(blocks) * addressing_.extent(block);
  steps /= count.estimate();
  return {begin, apply(Op::minimum, begin + addressing_.extent(block), end)};
}

Index Reductions::open(ReductionLoops& loops, Size extent, bool on_lanes, int width) {
  double steps = 0;
  const auto [begin, end] = open_blocks(loops, extent, width, steps);
  if (target_.is_lone()) steps = std::min(steps * width, extent.estimate());
  const RegionId loop = nest(loops, on_lanes ? Code::lane_loop : Code::loop, begin, end, steps,
                             on_lanes && target_.is_simd() && is_multiple(extent, lanes_));
  if (on_lanes && !target_.is_simd()) builder_.allow_regrouping(loop);
  const Index variable = algebra_.variable(extent);
  addressing_.bind(variable, builder_.counter(loop));
  return variable;
}

/// Visits each total of a sum, and gives its number. The loops are one on lanes, if those are free,
/// and then others of two steps, whose totals add up as `lane_reduce` does.
Value Reductions::open_totals(ReductionLoops& loops, int count) {
  const Value zero = addressing_.number(0);
  int bit = loops.on_lanes ? std::min(lanes_, count) : 1;
  Value number = loops.on_lanes
                     ? builder_.counter(nest(loops, Code::lane_loop, zero, like(zero, bit), 1))
                     : zero;
  for (; bit < count; bit *= 2)
    number = number + builder_.counter(nest(loops, Code::loop, zero, like(zero, 2), 2)) * bit;
  return number;
}

/// The steps that one lane of a lane loop would take.
Index Reductions::open_one_total(ReductionLoops& loops, Size extent, SumOrder order, Value number) {
  const int run = order.run;
  const int stride = order.width * run;
  double steps = 0;
  const auto [begin, end] = open_blocks(loops, extent, order.width, steps);
  Value position = number;
  if (!extent.is_constant() || extent > stride || run > 1) {
    const Value runs =
        (end - begin + (stride - 1)) >> std::countr_zero(static_cast<unsigned>(stride));
    const Value step = builder_.counter(
        nest(loops, Code::loop, like(number, 0), runs * run, std::max<double>(steps, run)));
    position = begin + number * run +
               (run == 1 ? step * stride : step + (step & -run) * (order.width - 1));
  }
  if (!is_multiple(extent, std::int64_t{totals_for(extent, order)} * run)) {
    loops.is_inside = position < end;
    position = apply(Op::minimum, position, end - 1);
  }
  const Index variable = algebra_.variable(extent);
  addressing_.bind(variable, position);
  return variable;
}

Reductions::Way Reductions::choose_way(const Request& request, int totals) const {
  const int width = request.order.width;
  if (width == 1) return Way::serial;
  if (width == 0 || target_.is_lone()) return request.may_use_lanes ? Way::lanes : Way::serial;
  if (!request.may_use_lanes) return Way::totals_in_turn;
  if (lanes_ >= totals && lanes_ <= width) return Way::lanes;
  // A processor's lanes would have to gather.
  return target_.is_gpu() ? Way::totals_on_lanes : Way::totals_in_turn;
}

const ReductionLoops& Reductions::loops(const Request& request) {
  const SumOrder& order = request.order;
  const Sizes joined(request.extents.end() - order.joined_axes, request.extents.end());
  const Size row = element_count(joined);
  const int totals = totals_for(row, order);
  const Way way = choose_way(request, totals);
  const bool visits_totals = way == Way::totals_in_turn || way == Way::totals_on_lanes;
  const int lanes = target_.is_lone() ? lone_totals : lanes_;
  const int width = way == Way::lanes ? lanes : std::max(order.width, 1);

  List<std::int64_t> key = {request.parent, request.depth, order.joined_axes, width,
                            static_cast<int>(way)};
  append_keys(key, request.extents);
  // A sum shares its loops with any reduction whose order is open, but not with other runs.
  const bool has_totals = order.width > 1;
  if (const auto other = loops_.find(key);
      has_totals && other != loops_.end() && other->second.run.value_or(order.run) != order.run)
    key.push_back(order.run);
  const auto [entry, is_new] = loops_.try_emplace(std::move(key));
  ReductionLoops& loops = entry->second;
  if (is_new) {
    loops.parent = request.parent;
    loops.on_lanes = way == Way::lanes || way == Way::totals_on_lanes;
    const Value number = visits_totals ? open_totals(loops, totals) : Value();
    for (const Size extent :
         std::span(request.extents).first(request.extents.size() - joined.size()))
      loops.positions.push_back(open(loops, extent, false, 1));
    const Index position = visits_totals ? open_one_total(loops, row, order, number)
                                         : open(loops, row, loops.on_lanes, width);
    std::ranges::copy(unflatten(algebra_, position, joined), std::back_inserter(loops.positions));
    if (way == Way::lanes && loops.regions.size() == 1)
      rows.push_back({position, loops.regions[0], row, request.depth});
  }
  if (has_totals) {
    loops.run = order.run;
    if (target_.is_lone()) builder_.keep_totals(loops.regions.back(), totals);
    if (target_.is_gpu() && way == Way::lanes) builder_.take_runs(loops.regions.back(), order.run);
  }
  return loops;
}

// A counted loop needs the same bounds in every lane, and takes at least one step.
const ReductionLoops& Reductions::loops(const Segment& segment) {
  const auto [entry, is_new] =
      loops_.try_emplace({segment.parent, segment.begin.id, segment.end.id});
  ReductionLoops& loops = entry->second;
  if (!is_new) return loops;
  loops.parent = segment.parent;
  loops.on_lanes = segment.on_lanes;

  const Value extent = addressing_.extent(segment.extent);
  // As an unsigned number, a negative one is beyond the end.
  const auto clamped = [&](Value bound) {
    const Value inside =
        apply(Op::minimum, bitcast(convert(bound, int64), uint64), convert(extent, uint64));
    return convert(bitcast(inside, int64), builder_.index_type());
  };
  const Value begin = clamped(segment.begin);
  const Value end = clamped(segment.end);
  const Value first = apply(Op::minimum, begin, extent - 1);
  Value position;
  if (lanes_ == 1) {
    builder_.carry(loops.regions.emplace_back(builder_.open(Code::when, loops.parent, {}, 1)),
                   begin < end);
    position = builder_.counter(nest(loops, Code::loop, begin, end, segment.usual_length));
  } else if (builder_.in_lanes(builder_.region_of(begin)) ||
             builder_.in_lanes(builder_.region_of(end))) {
    const RegionId loop = loops.regions.emplace_back(
        builder_.open(Code::repeat, loops.parent, {}, segment.usual_length));
    const Value goes_on = builder_.carry(loop, begin < end);
    position = builder_.carry(loop, first);
    builder_.yield(goes_on, position + 1 < end);
    builder_.yield(position, apply(Op::minimum, position + 1, extent - 1));
  } else {
    loops.is_empty = begin >= end;
    const double steps = std::max(segment.usual_length / (loops.on_lanes ? lanes_ : 1), 1.0);
    position = builder_.counter(nest(loops, loops.on_lanes ? Code::lane_loop : Code::loop, first,
                                     apply(Op::maximum, end, first + 1), steps));
  }
  loops.positions = {addressing_.variable_for(position, segment.extent)};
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
  if (!is_float_extreme(op, x)) return total(loops, op, x);
  const DType type = bits_type(x);
  // Integers of the same order cross a GPU's lanes once, and an OpenCL compiler vectorises them.
  if (!target_.is_simd() && loops.on_lanes) {
    const Value nan = identity_of(builder_, op == Op::minimum ? Op::maximum : Op::minimum, type);
    const Value key = select(x != x, nan, flip_negatives(bitcast(x, type)));
    const Value extreme = bitcast(flip_negatives(total(loops, op, key)), x.type());
    return loops.is_empty ? select(loops.is_empty, start_of(op, x), extreme) : extreme;
  }
  return with_sign(total(loops, op, x), total(loops, on_signs(op), bitcast(x, type)));
}

Value Reductions::total(const ReductionLoops& loops, Op op, Value x) {
  if (loops.is_inside) x = select(loops.is_inside, x, start_of(op, x));
  for (const RegionId region : std::views::reverse(loops.regions)) {
    const Value so_far = builder_.carry(region, start_of(op, x));
    x = builder_.yield(so_far, combine(op, so_far, x));
  }
  if (loops.on_lanes) x = builder_.across_lanes(Code::lane_reduce, primitive(op, x.type()), {x});
  return loops.is_empty ? select(loops.is_empty, start_of(op, x), x) : x;
}

}  // namespace ingot::jit
