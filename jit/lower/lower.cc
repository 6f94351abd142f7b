#include "jit/lower/lower.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>

#include "jit/graph/access.h"
#include "jit/kernel/value.h"
#include "jit/lower/buffers.h"
#include "jit/lower/calls.h"
#include "jit/lower/reduction.h"
#include "jit/lower/tiles.h"
#include "jit/passes/checks.h"
#include "jit/scalar/expand.h"
#include "jit/schedule/strips.h"

namespace ingot::jit {
namespace {

/// From this cost, a value that a later pass over its row needs again is kept in scratch.
constexpr int costly = 20;
/// The most instructions that unrolling a reduction may make, unless it is tiny.
constexpr double most_unrolled_code = 400;

class Lowering {
 public:
  Lowering(const Fused& fused, const Cluster& cluster, const Schedule& schedule, DType index_type,
           Traffic traffic)
      : fused_(fused),
        graph_(fused.graph),
        algebra_(fused.fusion.algebra),
        cluster_(cluster),
        schedule_(schedule),
        traffic_(traffic),
        builder_(schedule.lanes, index_type),
        addressing_(builder_, algebra_),
        buffers_(fused, builder_, addressing_, schedule.lanes, traffic.stream),
        reductions_(builder_, addressing_, algebra_, fused.target, schedule.lanes),
        calls_(fused, builder_, addressing_, buffers_) {}

  [[nodiscard]] bool indices_fit() const { return addressing_.fits(); }

  BuiltKernel run() {
    if (schedule_.tiles) lower_tiles();
    Size first = 0;
    for (const Nest& nest : schedule_.nests) {
      lower_nest(nest, nest.rows ? enter_rows(*nest.rows) : enter_nest(first, nest.groups()));
      first += nest.groups();
    }
    BuiltKernel built = builder_.finish(fused_.target.most_parameters);
    built.kernel.prefetch = prefetch();
    for (int& buffer : built.buffers) buffer = buffers_.slot(buffer);
    return built;
  }

 private:
  using Key = std::pair<NodeId, Tuple>;

  /// The processor's own prefetcher never learns a tile, and falls behind beside streaming stores.
  /// A kernel that passes over each row several times fetches the next row meanwhile.
  [[nodiscard]] Prefetch prefetch() const {
    constexpr std::int64_t longest_row = 16384;
    constexpr int bytes_ahead = 2048;
    if (schedule_.tiles) return {};
    const Nest& nest = schedule_.nests[0];
    if (nest.tile >= 0 && fused_.target.is_simd()) return {.rows = 8};
    if (!traffic_.prefetch) return {};
    const std::vector<Row>& rows = reductions_.rows;
    if (rows.size() > 1 && rows[0].extent.value() <= longest_row)
      return {static_cast<int>(power_of_two_above(rows[0].extent.value()))};
    return {traffic_.stream || nest.rows ? bytes_ahead / cluster_.narrowest : 0};
  }

  /// Opens the region of the groups from `first` on, and returns the number of a group among them.
  Value enter_nest(Size first, Size count) {
    const Value end = addressing_.extent(first + count);
    if (schedule_.nests.size() == 1) return builder_.group();
    const Value number =
        first.is(0) ? builder_.group() : builder_.group() - addressing_.extent(first);
    const double share = count.estimate() / schedule_.groups().estimate();
    const RegionId region = builder_.open(Code::when, Builder::root, {}, share);
    builder_.carry(region, (number >= 0) & (builder_.group() < end));
    return builder_.carry(region, number);
  }

  /// The same for a nest that runs if the strip has any of its rows.
  Value enter_rows(Range rows) {
    if (schedule_.nests.size() == 1) return builder_.group();
    const RegionId region = builder_.open(Code::when, Builder::root, {}, 1);
    builder_.carry(region, (builder_.scalar(int64, strip_begin) <= addressing_.extent(rows.high)) &
                               (builder_.scalar(int64, strip_end) > addressing_.extent(rows.low)));
    const Value zero = builder_.carry(region, builder_.group());
    buffers_.confine_loads(zero);
    return zero;
  }

  void lower_nest(const Nest& nest, Value group) {
    // Stores that bypass the cache must first reach a boundary, unless the nest is all there is.
    const bool may_be_whole =
        fused_.target.is_simd() && (!traffic_.stream || schedule_.nests.size() == 1);
    const bool may_repeat =
        fused_.target.is_simd() && std::ranges::all_of(cluster_.stored, [&](NodeId id) {
          return graph_[id].is_written_afresh();
        });
    addressing_.unbind_all();
    const LoopNest loops(nest, {.whole = may_be_whole, .repeated = may_repeat}, schedule_.lanes,
                         group, addressing_, algebra_);
    outside_ = loops.outside();
    known_.clear();
    buffers_.begin_tiles(nest, loops);
    if (const std::optional<Row> row = loops.row()) reductions_.rows.push_back(*row);
    if (schedule_.private_bins) buffers_.open_bins(cluster_.stored[0], loops);
    for (const NodeId id : cluster_.stored) {
      if (graph_[id].kind == NodeKind::scan) return store_scan(id, nest, loops);
      for (const Tuple& index : loops.indices()) {
        switch (graph_[id].kind) {
          case NodeKind::sweep: store_sweep(id, index, loops.inside()); break;
          case NodeKind::scatter: store_scatter(id, index, loops.inside()); break;
          default: buffers_.store(loops.inside(), id, index, value_of({id, index}));
        }
      }
    }
    if (schedule_.private_bins) buffers_.close_bins(cluster_.stored[0], loops);
  }

  void lower_tiles() {
    const auto compute = [&](NodeId id, const Tuple& index) { return value_of({id, index})[0]; };
    const auto store = [&](RegionId region, const Tuple& index) {
      for (const NodeId id : cluster_.stored)
        buffers_.store(region, id, index, value_of({id, index}));
    };
    tiles_.emplace(fused_, cluster_, schedule_, builder_, addressing_, buffers_, reductions_,
                   TileLowering::Elements{compute, store});
    tiles_->run();
  }

  Parts value_of_operand(const GraphNode& node, int position, const Tuple& index) {
    return value_of(
        {node.operands[position], operand_index(algebra_, graph_, node, position, index)});
  }

  void store_scan(NodeId id, const Nest& nest, const LoopNest& loops) {
    const GraphNode& node = graph_[id];
    const std::vector<Tuple>& indices = loops.indices();
    const Value start = node.operands.size() > 1 ? value_of_operand(node, 1, indices[0])[0]
                                                 : identity_of(builder_, node.op, node.type);
    Values elements;
    for (const Tuple& index : indices) elements.push_back(value_of_operand(node, 0, index)[0]);
    const bool on_lanes =
        std::ranges::find(nest.loops, true, &Loop::fixed)->mode == Loop::Mode::lanes;
    elements = scan_step(loops.inside(), on_lanes, node.op, start, elements);
    for (std::size_t k = 0; k < indices.size(); ++k)
      buffers_.store(loops.inside(), id, indices[k], {elements[k]});
  }

  void store_sweep(NodeId id, Tuple index, RegionId loop) {
    const GraphNode& node = graph_[id];
    Values inputs;
    inputs.reserve(node.routine().inputs);
    for (int k = 0; k < node.routine().inputs; ++k)
      inputs.push_back(value_of_operand(node, k, index)[0]);
    const Calls::Step step = calls_.sweep(id, inputs, loop);
    if (node.shape[node.axis()] > 1) return buffers_.store(loop, id, index, {step.each});
    index[node.axis()] = algebra_.constant(0);
    buffers_.store(builder_.parent(loop), id, index, {step.last});
  }

  void store_scatter(NodeId id, const Tuple& index, RegionId region) {
    const GraphNode& node = graph_[id];
    Tuple positions;
    for (int k = 2; k < std::ssize(node.operands); ++k) {
      positions.push_back(as_position(node, k - 2, value_of_operand(node, k, index)[0]));
    }
    buffers_.store(region, id, operand_index(algebra_, graph_, node, 0, index, positions),
                   value_of_operand(node, 1, index), node.op);
  }

  /// The value of index operand number `k` of a gather or a scatter, as a variable.
  Index as_position(const GraphNode& node, int k, Value value) {
    return addressing_.variable_for(value,
                                    graph_[node.operands[0]].shape[node.view().indexed_axes[k]]);
  }

  // A node that lacks operands asks for them and is visited again, so depth costs no stack.
  Parts value_of(const Key& wanted) {
    waiting_.push_back(wanted);
    while (!waiting_.empty()) {
      const Key key = waiting_.back();
      if (!known_.contains(key)) {
        const std::optional<Parts> parts = visit(key.first, key.second);
        if (!parts) continue;
        known_.emplace(key, *parts);
      }
      waiting_.pop_back();
    }
    return known_.at(wanted);
  }

  std::optional<Parts> ask(const GraphNode& node, int position, const Tuple& index,
                           const Tuple& inner = {}) {
    Key key = {node.operands[position],
               operand_index(algebra_, graph_, node, position, index, inner)};
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    waiting_.push_back(std::move(key));
    return std::nullopt;
  }

  std::optional<Parts> visit(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    if (fused_.loads(cluster_, id)) return buffers_.load(id, index);
    switch (node.kind) {
      case NodeKind::scalar:
        return Parts{builder_.scalar(machine_type(node.type),
                                     static_cast<int>(node.as<ScalarAttributes>().value))};
      case NodeKind::identity: return Parts{identity_of(builder_, node.op, node.type)};
      case NodeKind::iota: return Parts{convert(addressing_.value(index[0]), node.type)};
      case NodeKind::map: return visit_map(id, index);
      case NodeKind::call: return visit_call(id, index);
      case NodeKind::concat: return visit_concat(node, index);
      case NodeKind::reduce: return visit_reduce(id, index);
      case NodeKind::segment: return visit_segment(node, index);
      case NodeKind::contraction: return Parts{tiles_->total(id, index)};
      case NodeKind::check: return visit_check(id, index);
      case NodeKind::gather: return visit_gather(node, index);
      default: return ask(node, 0, index);
    }
  }

  /// The same element, if an earlier pass over this row computed it.
  Value recall(NodeId id, const Tuple& index) {
    const RegionId here = addressing_.region_of(index);
    const auto row = std::ranges::find(reductions_.rows, here, &Row::loop);
    if (row == reductions_.rows.end()) return {};
    for (const Row& earlier : reductions_.rows) {
      if (earlier.depth >= row->depth || !same(earlier.extent, row->extent) ||
          builder_.parent(earlier.loop) != builder_.parent(here)) {
        continue;
      }
      Tuple before = index;
      IndexAlgebra::Substitution moved = {{row->variable, earlier.variable}};
      for (Index& axis : before) axis = algebra_.substitute(axis, moved);
      const auto found = known_.find({id, before});
      if (found == known_.end() || builder_.region_of(found->second[0]) != earlier.loop) continue;
      return buffers_.keep_row(found->second[0], row->extent, builder_.counter(here));
    }
    return {};
  }

  std::optional<Parts> visit_map(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    if (info(node.op).cost >= costly) {
      if (const Value kept = recall(id, index)) return Parts{kept};
    }
    // Operands with reductions go first, so that the others can recall what those computed.
    List<int> order(node.operands.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), [&](int k) {
      return fused_.fusion.reduction_depths[node.operands[k]];
    });
    Values re(order.size());
    Values im(order.size());
    for (const int k : order) {
      const std::optional<Parts> operand = ask(node, k, index);
      if (!operand) return std::nullopt;
      std::tie(re[k], im[k]) = std::pair((*operand)[0], (*operand)[1]);
    }
    const DType from = graph_[node.operands.back()].type;
    if (node.op == Op::make_complex) return Parts{re[0], re[1]};
    if (!is_complex(from)) return Parts{expand(node.op, from, node.type, re, fused_.target)};
    if (node.op == Op::select)
      return Parts{select(re[0], re[1], re[2]), select(re[0], im[1], im[2])};
    return node.op == Op::imag ? Parts{im[0]} : Parts{re[0], im[0]};
  }

  std::optional<Parts> visit_call(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    Values inputs;
    for (int k = 0; k < node.routine().inputs; ++k) {
      const std::optional<Parts> input = ask(node, k, index);
      if (!input) return std::nullopt;
      inputs.push_back((*input)[0]);
    }
    return Parts{calls_.call(id, inputs, outside_)};
  }

  // Each arm is read at an index clamped to its own extent, so no load needs a mask.
  std::optional<Parts> visit_concat(const GraphNode& node, const Tuple& index) {
    const List<Arm> arms = arms_at(algebra_, graph_, node, index);
    std::optional<Parts> result;
    for (const Arm& arm : std::views::reverse(arms)) {
      std::optional<Parts> own = ask(node, arm.position, index);
      if (!own) return std::nullopt;
      for (int part = 0; result && part < parts_of(node.type); ++part) {
        const Value inside = addressing_.value(index[node.axis()]) < addressing_.number(arm.end);
        (*own)[part] = select(inside, (*own)[part], (*result)[part]);
      }
      result = own;
    }
    return result;
  }

  /// The axes that a reduction combines, from the slowest in memory, without those of extent 1.
  struct Reduced {
    Sizes extents;
    /// Among the node's reduced axes.
    List<std::ptrdiff_t> places;
  };

  [[nodiscard]] Reduced reduced_axes(const GraphNode& node) const {
    const NodeId operand = node.operands[0];
    Reduced reduced;
    for (const int axis : fused_.fusion.layouts[operand]) {
      const auto found = std::ranges::find(node.reduced_axes(), axis);
      if (found == node.reduced_axes().end() || graph_[operand].shape[axis] == 1) continue;
      reduced.places.push_back(found - node.reduced_axes().begin());
      reduced.extents.push_back(graph_[operand].shape[axis]);
    }
    return reduced;
  }

  std::optional<Parts> ask_reduced(const GraphNode& node, const Tuple& index,
                                   const Reduced& reduced, const Tuple& positions) {
    Tuple inner(node.reduced_axes().size(), algebra_.constant(0));
    for (std::size_t k = 0; k < positions.size(); ++k) inner[reduced.places[k]] = positions[k];
    return ask(node, 0, index, inner);
  }

  std::optional<Parts> visit_unrolled(NodeId id, const Tuple& index, const Reduced& reduced) {
    const GraphNode& node = graph_[id];
    const std::int64_t length = element_count(reduced.extents).fixed();
    Values elements;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::optional<Parts> element = ask_reduced(
          node, index, reduced, unflatten(algebra_, algebra_.constant(k), reduced.extents));
      if (element) elements.push_back((*element)[0]);
    }
    if (std::ssize(elements) < length) return std::nullopt;
    const std::optional<SumOrder>& order = fused_.fusion.sum_orders[id];
    return Parts{order ? reduce_in_order(node.op, elements, fixed(reduced.extents), *order)
                       : reduce_unrolled(node.op, elements)};
  }

  // The loops go in the outermost region that defines the index. So a row's maximum lands in the
  // loop over rows, and softmax is one kernel with no special case.
  std::optional<Parts> visit_reduce(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    const ReductionStyle& style = schedule_.reductions;
    const NodeId operand = node.operands[0];
    const Reduced reduced = reduced_axes(node);
    const Size length = element_count(reduced.extents);
    const double code = length.estimate() * fused_.fusion.costs[operand];
    if (length.is(1) ||
        (length.is_constant() && length <= style.most_unrolled && code <= most_unrolled_code)) {
      return visit_unrolled(id, index, reduced);
    }

    const RegionId parent = builder_.deeper(outside_, addressing_.region_of(index));
    const bool yields_lanes = style.lanes_inside && fused_.fusion.reduction_depths[operand] > 0;
    const SumOrder any_order = {.width = 0,
                                .joined_axes = style.joined
                                                   ? static_cast<int>(reduced.extents.size())
                                                   : axes_in_row(reduced.extents)};
    Reductions::Request request = {.parent = parent,
                                   .depth = fused_.fusion.reduction_depths[id],
                                   .extents = reduced.extents,
                                   .order = fused_.fusion.sum_orders[id].value_or(any_order),
                                   .may_use_lanes = !builder_.in_lanes(parent) && !yields_lanes};
    // A loaded index may itself come from a reduction, so no sharing of loops is safe.
    if (addressing_.is_loaded(index)) {
      request.depth =
          INT_MAX - 1 - lone_loops_.try_emplace({id, index}, lone_loops_.size()).first->second;
    }
    const ReductionLoops& loops = reductions_.loops(request);
    const std::optional<Parts> element = ask_reduced(node, index, reduced, loops.positions);
    if (!element) return std::nullopt;
    return Parts{reductions_.reduce(loops, node.op, (*element)[0])};
  }

  std::optional<Parts> visit_segment(const GraphNode& node, const Tuple& index) {
    const std::optional<Parts> begin = ask(node, 1, index);
    const std::optional<Parts> end = ask(node, 2, index);
    if (!begin || !end) return std::nullopt;
    const Size extent = graph_[node.operands[0]].shape[node.axis()];
    const ReductionLoops& loops =
        reductions_.loops({.parent = builder_.deeper(outside_, addressing_.region_of(index)),
                           .begin = (*begin)[0],
                           .end = (*end)[0],
                           .extent = extent,
                           .usual_length = extent.estimate() / node.shape[node.axis()].estimate(),
                           .on_lanes = segment_lanes(graph_, node, fused_.target) > 1});
    const std::optional<Parts> element = ask(node, 0, index, loops.positions);
    if (!element) return std::nullopt;
    return Parts{reductions_.reduce(loops, node.op, (*element)[0])};
  }

  // A bad index is reported and replaced by 0, so memory outside the buffer is never touched.
  std::optional<Parts> visit_check(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    const std::optional<Parts> operand = ask(node, 0, index);
    if (!operand) return std::nullopt;
    const Value given = (*operand)[0];
    const Value extent = builder_.general(node.type, node.as<CheckOf<Size>>().extent);
    const Value position = given + ((given >> (bits_of(node.type) - 1)) & extent);
    const DType natural = integer_type(bytes_of(node.type), false);
    const Value bad = bitcast(position, natural) >= bitcast(extent, natural);
    buffers_.report(bad, convert(given, int64),
                    builder_.general(int64, fault_tag(fused_.graph, id)));
    return Parts{select(bad, 0, position)};
  }

  std::optional<Parts> visit_gather(const GraphNode& node, const Tuple& index) {
    Tuple positions;
    for (int k = 1; k < std::ssize(node.operands); ++k) {
      const std::optional<Parts> position = ask(node, k, index);
      if (!position) return std::nullopt;
      positions.push_back(as_position(node, k - 1, (*position)[0]));
    }
    return ask(node, 0, index, positions);
  }

  const Fused& fused_;
  const Graph& graph_;
  IndexAlgebra& algebra_;
  const Cluster& cluster_;
  const Schedule& schedule_;
  Traffic traffic_;
  Builder builder_;
  Addressing addressing_;
  Buffers buffers_;
  Reductions reductions_;
  Calls calls_;
  std::optional<TileLowering> tiles_;
  /// The region of the nest being lowered.
  RegionId outside_ = Builder::root;
  OrderedTable<Key, Parts> known_;
  OrderedTable<Key, int> lone_loops_;
  std::vector<Key> waiting_;
};

}  // namespace

BuiltKernel lower(const Fused& fused, const Cluster& cluster, const Schedule& schedule,
                  Traffic traffic) {
  // A GPU takes two instructions and two registers for a 64-bit integer.
  if (!fused.target.is_simd()) {
    Lowering narrow(fused, cluster, schedule, int32, traffic);
    BuiltKernel built = narrow.run();
    if (narrow.indices_fit()) return built;
  }
  return Lowering(fused, cluster, schedule, int64, traffic).run();
}

}  // namespace ingot::jit
