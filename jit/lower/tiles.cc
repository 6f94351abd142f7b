#include "jit/lower/tiles.h"

#include <algorithm>
#include <array>
#include <climits>
#include <ranges>

#include "jit/graph/access.h"
#include "jit/kernel/value.h"

namespace ingot::jit {
namespace {

/// Rows of scratch are this much longer than they need be. That leaves room for a whole vector, and
/// spreads a column over the sets of the cache.
constexpr std::int64_t margin = 16;
/// Terms of a left factor that lie further apart than this would each take a line of the cache.
constexpr std::int64_t near_terms = 64;

Tuple substituted(IndexAlgebra& algebra, Tuple index, IndexAlgebra::Substitution& at) {
  for (Index& axis : index) axis = algebra.substitute(axis, at);
  return index;
}

Value length_of(const Bounds& bounds) { return bounds.end - bounds.begin; }

}  // namespace

TileLowering::TileLowering(const Fused& fused, const Cluster& cluster, const Schedule& schedule,
                           Builder& builder, Addressing& addressing, Buffers& buffers,
                           Reductions& reductions, Elements elements)
    : fused_(fused),
      algebra_(fused.fusion.algebra),
      cluster_(cluster),
      tiling_(*cluster.tiling),
      tiles_(*schedule.tiles),
      lanes_(schedule.lanes),
      builder_(builder),
      addressing_(addressing),
      buffers_(buffers),
      reductions_(reductions),
      elements_(std::move(elements)) {}

TileLowering::Span TileLowering::block_of(Index variable, Value number, std::int64_t length,
                                          Size extent) {
  const Value begin = number * addressing_.extent(length);
  return {
      variable,
      {begin, apply(Op::minimum, begin + addressing_.extent(length), addressing_.extent(extent))},
      std::min(length, extent.value()),
      length};
}

std::int64_t TileLowering::pitch_for(std::int64_t length) const {
  return fused_.target.block_products ? (ceil_divide(length, margin) + 1) * margin : length + 1;
}

/// Contractions run one after another, so they share the scratch for each use.
int TileLowering::scratch(char use, DType type, std::int64_t size) {
  const auto [entry, is_new] = scratch_.try_emplace({use, type});
  if (is_new) entry->second = builder_.buffer({type, Access::scratch, size});
  return entry->second;
}

// The lanes go along `inner`. With a `run`, they take one run of that length at a time, within
// which no address needs a division. A GPU's many lanes spread over both spans instead.
void TileLowering::walk(RegionId parent, const Span& outer, const Span& inner, Size run,
                        const Visit& visit) {
  const auto fresh = [&](Size extent, Value value) {
    const Index variable = algebra_.variable(extent);
    if (extent > 1) addressing_.bind(variable, value);
    return variable;
  };
  const auto extent_of = [&](const Span& span) { return algebra_.range(span.variable).high + 1; };
  const auto steps = [&](std::int64_t count) {
    return static_cast<double>(ceil_divide(count, lanes_));
  };
  IndexAlgebra::Substitution at;
  TileLoops loops = {};
  if (fused_.target.is_gpu()) {
    loops = open_flat_tile(parent, outer.bounds, inner.bounds,
                           ceil_divide(outer.length * inner.length, lanes_));
    at[inner.variable] = fresh(extent_of(inner), loops.column);
  } else {
    loops.outer = builder_.open(Code::loop, parent, {outer.bounds.begin, outer.bounds.end},
                                static_cast<double>(outer.length));
    loops.row = builder_.counter(loops.outer);
    const auto [begin, end] = inner.bounds;
    if (run.is(0)) {
      loops.inner = builder_.open(Code::lane_loop, loops.outer, {begin, end}, steps(inner.length));
      loops.column = builder_.counter(loops.inner);
      at[inner.variable] = fresh(extent_of(inner), loops.column);
    } else {
      const Value length = addressing_.extent(run);
      const RegionId runs = builder_.open(
          Code::loop, loops.outer,
          {apply(Op::quotient, begin, length), apply(Op::quotient, end - 1, length) + 1},
          static_cast<double>(ceil_divide(inner.length, run.value())));
      const Value first = builder_.counter(runs) * length;
      loops.inner = builder_.open(
          Code::lane_loop, runs,
          {apply(Op::maximum, begin - first, 0), apply(Op::minimum, end - first, length)},
          steps(std::min(run.value(), inner.length)));
      loops.column = first + builder_.counter(loops.inner);
      at[inner.variable] =
          algebra_.add(fresh(run, builder_.counter(loops.inner)),
                       fresh(ceil_divide(extent_of(inner), run), builder_.counter(runs)), run);
    }
  }
  at[outer.variable] = fresh(extent_of(outer), loops.row);
  outer_offset_ = loops.row - outer.bounds.begin;
  inner_offset_ = loops.column - inner.bounds.begin;
  visit(loops.inner, at);
}

/// Roughly the instructions for each element if the lanes go along this span, and the run for that.
std::pair<double, Size> TileLowering::cost_along(const Span& span,
                                                 std::span<const Index> addresses) const {
  constexpr double run_cost = 16;
  constexpr double scattered_cost = 3;
  const Size run = run_length(algebra_, addresses, span.variable);
  const Index within = algebra_.variable(run.is(0) ? algebra_.range(span.variable).high + 1 : run);
  IndexAlgebra::Substitution first_run = {{span.variable, within}};
  double cost =
      run_cost / static_cast<double>(run.is(0) ? span.length : std::min(run.value(), span.length));
  for (const Index each : addresses) {
    const Index address = algebra_.substitute(each, first_run);
    const auto step = static_cast<double>(std::abs(algebra_.factor(address, within).value()));
    cost += algebra_.is_linear_in(address, within) ? std::min(step / 8, scattered_cost)
                                                   : scattered_cost;
  }
  return {cost, run};
}

/// The buffer and the address of a factor's elements, if it is only a view of what is in memory.
std::optional<std::pair<int, Index>> TileLowering::site_of(const Factor& factor) {
  if (!fused_.target.block_products) return std::nullopt;
  Use use = {factor.node, factor.index};
  while (!fused_.loads(cluster_, use.node)) {
    const GraphNode& node = fused_.graph[use.node];
    if (!node.only_moves() && (node.kind != NodeKind::map || node.op != Op::positive))
      return std::nullopt;
    use = {node.operands[0], operand_index(algebra_, fused_.graph, node, 0, use.index)};
  }
  return std::pair(buffers_.buffer(use.node, Access::read), buffers_.address(use.node, use.index));
}

// The blocks of factors have their side as their rows here, whether they are left or right.
std::optional<Matrix> TileLowering::in_memory(const Factor& factor, const Span& side,
                                              const Span& terms, bool is_left) {
  const auto site = site_of(factor);
  if (!site) return std::nullopt;
  const auto [buffer, address] = *site;
  if (!algebra_.is_linear_in(address, factor.side) || !algebra_.is_linear_in(address, factor.term))
    return std::nullopt;
  const Size side_stride = algebra_.factor(address, factor.side);
  const Size term_stride = algebra_.factor(address, factor.term);
  if (is_left ? std::abs(term_stride.value()) > near_terms
              : !side_stride.is(1) && !term_stride.is(1))
    return std::nullopt;
  Matrix block = {buffer, origin_of(factor, address), addressing_.extent(side_stride),
                  addressing_.extent(term_stride)};
  block.start =
      block.start + side.bounds.begin * block.row_stride + terms.bounds.begin * block.column_stride;
  return block;
}

Value TileLowering::origin_of(const Factor& factor, Index address) {
  IndexAlgebra::Substitution origin = {{factor.side, algebra_.constant(0)},
                                       {factor.term, algebra_.constant(0)}};
  return addressing_.value(algebra_.substitute(address, origin));
}

/// Gives the step its right factor, if that lies in whole panels and the tile starts at one.
bool TileLowering::finds_panels(const Factor& factor, const Span& columns, const Span& terms,
                                BlockProduct& step) {
  const auto site = step.type == uint32 ? std::nullopt : site_of(factor);
  if (!site) return false;
  const auto [buffer, address] = *site;
  const std::int64_t width = panel_bytes(fused_.target.vector_bytes) / bytes_of(step.type);
  const Size extent = algebra_.range(factor.side).high + 1;
  if (run_length(algebra_, {&address, 1}, factor.side) != width || extent % width != 0 ||
      columns.most % width != 0)
    return false;
  const Index panel = algebra_.variable(extent / width);
  const Index within = algebra_.variable(width);
  IndexAlgebra::Substitution divided = {{factor.side, algebra_.add(within, panel, width)}};
  const Index parts = algebra_.substitute(address, divided);
  const auto is_linear = [&](Index variable) { return algebra_.is_linear_in(parts, variable); };
  if (!std::ranges::all_of(std::array{panel, within, factor.term}, is_linear) ||
      !algebra_.factor(parts, within).is(1) || algebra_.factor(parts, factor.term) != width ||
      algebra_.factor(parts, panel) == 0)
    return false;
  const Value row = addressing_.number(width);
  step.panel_stride = addressing_.extent(algebra_.factor(parts, panel));
  step.right = {buffer,
                origin_of(factor, address) + terms.bounds.begin * row +
                    apply(Op::quotient, columns.bounds.begin, row) * step.panel_stride,
                row, like(row, 1)};
  step.spare = step.out.buffer;
  return true;
}

Value TileLowering::element_of(const Factor& factor, DType type, IndexAlgebra::Substitution& at) {
  if (type != uint32)
    return elements_.compute(factor.node, substituted(algebra_, factor.index, at));
  // The span of terms has a variable of its own, which counts pairs.
  const auto half = [&](int which) {
    IndexAlgebra::Substitution each = {
        {factor.side, at[factor.side]},
        {factor.term, algebra_.shift(algebra_.scale(at[pairs_], 2), which)}};
    return as_unsigned(elements_.compute(factor.node, substituted(algebra_, factor.index, each)));
  };
  return (half(0) & 0xffff) | (half(1) << 16);
}

// Scratch takes the order in which the factor is quickest to read.
Matrix TileLowering::pack(RegionId region, const Factor& factor, DType type, const Span& side,
                          const Span& terms, bool is_left) {
  Tuple index = factor.index;
  if (type == uint32) {
    IndexAlgebra::Substitution in_pairs = {{factor.term, algebra_.scale(terms.variable, 2)}};
    index = substituted(algebra_, index, in_pairs);
  }
  const List<Index> addresses = survey(fused_, cluster_, Use{factor.node, index}).addresses;
  const auto [side_cost, side_run] = cost_along(side, addresses);
  const auto [term_cost, term_run] = cost_along(terms, addresses);
  const bool along_terms = is_left ? term_cost <= side_cost : 2 * term_cost < side_cost;

  const std::int64_t most = is_left ? tiles_.most_rows : tiles_.most_columns;
  const int buffer = scratch(is_left ? 'l' : 'r', type, pitch_for(most) * pitch_for(tiles_.terms));
  const Value pitch = addressing_.extent(pitch_for(along_terms ? tiles_.terms : side.most));
  walk(region, along_terms ? side : terms, along_terms ? terms : side,
       along_terms ? term_run : side_run, [&](RegionId inside, IndexAlgebra::Substitution& at) {
         builder_.effect(inside, Code::store, buffer,
                         {outer_offset_ * pitch + inner_offset_, element_of(factor, type, at)});
       });
  const Value one = like(pitch, 1);
  return {buffer, like(pitch, 0), along_terms ? pitch : one, along_terms ? one : pitch};
}

// Each row is one lane loop, so that it can recall what the row's reductions computed.
Matrix TileLowering::pack_whole_rows(const TiledProduct& product) {
  const std::int64_t pitch = pitch_for(power_of_two_above(product.terms));
  const int buffer = scratch('w', fused_.graph[product.node].type, tiles_.most_rows * pitch);
  const Value zero = addressing_.number(0);
  const Value stride = addressing_.extent(ceil_divide(product.terms, margin) * margin + margin);
  const Span all = {
      product.left.term, {zero, addressing_.extent(product.terms)}, product.terms.value(), pitch};
  walk(Builder::root, rows_, all, 0, [&](RegionId inside, IndexAlgebra::Substitution& at) {
    reductions_.rows.push_back({at[all.variable], inside, product.terms, INT_MAX});
    builder_.effect(
        inside, Code::store, buffer,
        {outer_offset_ * stride + inner_offset_,
         elements_.compute(product.left.node, substituted(algebra_, product.left.index, at))});
  });
  return {buffer, zero, stride, like(zero, 1)};
}

void TileLowering::multiply(RegionId parent, const TiledProduct& product, const Span& columns,
                            const Matrix& out) {
  const GraphNode& node = fused_.graph[product.node];
  const auto& attributes = node.as<ContractionAttributes>();
  const bool in_pairs = attributes.in_pairs;
  const DType type = in_pairs ? uint32 : node.type;
  const std::optional<Matrix> whole =
      product.packs_whole_rows ? std::optional(pack_whole_rows(product)) : std::nullopt;

  const Size count = in_pairs ? product.terms / 2 : product.terms;
  const Size blocks = ceil_divide(count, tiles_.terms);
  Bounds steps = {addressing_.number(0), addressing_.extent(blocks)};
  const std::int64_t each_part = attributes.part_terms / (in_pairs ? 2 : 1) / tiles_.terms;
  if (each_part != 0) {
    steps.begin = addressing_.value(product.part) * each_part;
    steps.end = apply(Op::minimum, steps.begin + each_part, steps.end);
  }
  const RegionId loop =
      builder_.open(Code::loop, parent, {steps.begin, steps.end},
                    each_part != 0 ? static_cast<double>(each_part) : blocks.estimate());
  pairs_ = algebra_.variable(count);
  Span terms = block_of(pairs_, builder_.counter(loop), tiles_.terms, count);
  const auto block = [&](const Factor& factor, Span side, bool is_left) {
    side.variable = factor.side;
    if (!in_pairs) terms.variable = factor.term;
    const std::optional<Matrix> given =
        in_pairs ? std::nullopt : in_memory(factor, side, terms, is_left);
    return given ? std::pair(*given, false)
                 : std::pair(pack(loop, factor, type, side, terms, is_left), true);
  };
  BlockProduct step = {.type = type,
                       .out = out,
                       .left = whole ? *whole : block(product.left, rows_, true).first,
                       .right = {},
                       .rows = length_of(rows_.bounds),
                       .columns = length_of(columns.bounds),
                       .terms = length_of(terms.bounds),
                       .adds = builder_.counter(loop) > steps.begin,
                       .rounds_products = attributes.rounds_products};
  if (attributes.is_symmetric) step.is_upper_only = columns.bounds.begin == rows_.bounds.begin;
  if (whole) step.left.start = terms.bounds.begin;
  if (finds_panels(product.right, columns, terms, step)) return add_product_instruction(loop, step);
  const auto [right, is_packed] = block(product.right, columns, false);
  step.right = {right.buffer, right.start, right.column_stride, right.row_stride};
  if (!fused_.target.block_products) {
    return add_product_loops(loop, step, static_cast<int>(tiles_.rows), lanes_,
                             static_cast<double>(terms.length));
  }
  const bool is_ready = is_packed && builder_[step.right.column_stride].code == Code::constant;
  step.spare = is_ready ? right.buffer : scratch('s', type, tiles_.terms * tiles_.most_columns);
  add_product_instruction(loop, step);
}

void TileLowering::compute(const TiledProduct& product) {
  const GraphNode& node = fused_.graph[product.node];
  const bool is_inner = !product.inner_columns.is(0);
  const std::int64_t room =
      pitch_for(is_inner ? power_of_two_above(product.inner_columns) : tiles_.most_columns);
  const Value zero = addressing_.number(0);
  const Size pitch = is_inner ? ceil_divide(product.inner_columns, margin) * margin + margin
                              : Size(pitch_for(tiles_.columns));
  Matrix out = totals_[product.node] = {
      builder_.buffer({node.type, Access::scratch, tiles_.most_rows * room}), zero,
      addressing_.extent(pitch), like(zero, 1)};

  if (is_inner) {
    const Size blocks = ceil_divide(product.inner_columns, tiles_.most_columns);
    const RegionId loop = builder_.open(Code::loop, Builder::root,
                                        {zero, addressing_.extent(blocks)}, blocks.estimate());
    const Span columns = block_of(product.right.side, builder_.counter(loop), tiles_.most_columns,
                                  product.inner_columns);
    out.start = columns.bounds.begin;
    return multiply(loop, product, columns, out);
  }
  multiply(region_, product, columns_, out);
}

Value TileLowering::total(NodeId id, const Tuple& index) {
  const Matrix& block = totals_.at(id);
  const bool is_inner =
      !std::ranges::find(tiling_.products, id, &TiledProduct::node)->inner_columns.is(0);
  return builder_.load(block.buffer,
                       outer_offset_ * block.row_stride +
                           (is_inner ? addressing_.value(index.back()) : inner_offset_));
}

void TileLowering::run() {
  const Value down = addressing_.extent(ceil_divide(tiling_.rows, tiles_.rows));
  const Value across = addressing_.extent(ceil_divide(tiling_.columns, tiles_.columns));
  const Value strip = apply(Op::quotient, builder_.group(), across);
  const Value batch = apply(Op::quotient, strip, down);
  addressing_.extent(tiles_.groups);  // It must fit the type of indices.
  if (tiling_.batches > 1) addressing_.bind(tiling_.batch, batch);
  rows_ = block_of(tiling_.row, strip - batch * down, tiles_.rows, tiling_.rows);
  columns_ =
      block_of(tiling_.column, builder_.group() - strip * across, tiles_.columns, tiling_.columns);

  if (fused_.graph[tiling_.products[0].node].as<ContractionAttributes>().is_symmetric) {
    region_ = builder_.open(Code::when, Builder::root, {}, 0.5);
    builder_.carry(region_, columns_.bounds.end > rows_.bounds.begin);
  }
  for (const TiledProduct& product : std::views::reverse(tiling_.products)) compute(product);

  const Size run =
      run_length(algebra_, survey(fused_, cluster_, cluster_.index).addresses, tiling_.column);
  walk(region_, rows_, columns_, run, [&](RegionId inside, IndexAlgebra::Substitution& at) {
    elements_.store(inside, substituted(algebra_, cluster_.index, at));
  });
}

}  // namespace ingot::jit
