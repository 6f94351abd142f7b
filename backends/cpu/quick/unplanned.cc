#include "backends/cpu/quick/unplanned.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/quick/reductions.h"
#include "backends/cpu/quick/small_graph.h"
#include "backends/cpu/quick/workspace.h"
#include "jit/graph/graph.h"
#include "jit/support/hash.h"
#include "runtime/device/budget.h"
#include "runtime/device/compile_mode.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"
#include "runtime/support/float_mode.h"

namespace ingot::cpu::quick {
namespace {

using jit::bytes_of;
using jit::NodeKind;
using jit::Op;

constexpr std::array<std::int64_t, max_rank> no_steps = {};

/// Whether a tape has lost the time, in nanoseconds, that its plan and its kernels take to pay for
/// themselves. Another tape may take its entry, and it then starts again.
bool has_earned_plan(const jit::Tape& tape, SmallGraph& graph) {
  constexpr std::int64_t price = 1'000'000;
  constexpr int loss_bits = 24;
  static constinit std::array<std::atomic<std::uint64_t>, 1024> entries;
  const std::int64_t saving = graph.saving();
  if (saving <= 0) return false;
  // With so much to save, a plan pays even if each run has sizes of its own.
  constexpr std::int64_t new_size_time = 3000;
  std::uint64_t hash = 0;
  if (saving < new_size_time) {
    hash = jit::hash_bytes(tape.data(), tape.size() * sizeof(tape[0]));
  } else {
    for (const Record& node : graph.all())
      hash = jit::hash_bytes(&node.header, sizeof node.header, hash);
  }
  std::atomic<std::uint64_t>& entry = entries[hash % entries.size()];
  const std::uint64_t own = hash >> loss_bits << loss_bits;
  const std::uint64_t known = entry.load(std::memory_order_relaxed) ^ own;
  const std::uint64_t loss = known >> loss_bits == 0 ? known : 0;
  if (loss >= price) return true;
  entry.store(own | (loss + saving), std::memory_order_relaxed);
  return false;
}

class Evaluation {
 public:
  Evaluation(runtime::Device& device, ElementFunctions& functions, std::span<Record> nodes,
             const runtime::Arguments& arguments, runtime::Results& results)
      : device_(device),
        functions_(functions),
        nodes_(nodes),
        arguments_(arguments),
        results_(results) {}

  /// False if it has to leave the graph to a plan after all. No input has then changed.
  bool run() {
    for (const Record& node : nodes_) {
      if (!compute(node)) return false;
      if (node.result >= 0 && !overwrites(node) && results_[node.result] == nullptr) {
        const Elements elements = value(node).elements;
        copy(node, {fresh(node)}, elements);
      }
      if (node.result >= 0 && !overwrites(node)) make_bools_plain(node);
    }
    for (const Record& node : nodes_) {
      if (node.result >= 0 && overwrites(node)) write(node);
    }
    runtime::counters.bytes_written.add(written_);
    return true;
  }

 private:
  struct Value {
    Elements elements;
    /// Whether it is a dense temporary that no other node shows.
    bool is_own;
  };

  Value& value(const Record& node) { return values_[&node - nodes_.data()]; }
  [[nodiscard]] const Record& operand(const Record& node, int k) const {
    return nodes_[node.operands[k]];
  }
  [[nodiscard]] bool overwrites(const Record& node) const {
    return node.header.kind == NodeKind::assign ||
           (node.header.kind == NodeKind::scatter &&
            operand(node, 0).header.kind == NodeKind::destination);
  }
  [[nodiscard]] const Moves& moves(DType type) const {
    return moves_of(functions_.isa(), jit::machine_type(type));
  }

  void copy(const Record& node, Elements to, Elements from) const {
    move_all(moves(node.header.type), bytes_of(node.header.type), node.shape(), to, from);
  }

  /// Gives a node dense memory: a buffer if it is a result.
  std::byte* fresh(const Record& node) {
    const std::int64_t bytes = node.size * bytes_of(node.header.type);
    if (node.result < 0) return (value(node) = {{workspace_.take(bytes)}, true}).elements.first;
    runtime::Ref<runtime::Buffer> buffer = device_.pool().allocate(bytes);
    value(node) = {{static_cast<std::byte*>(buffer->memory())}, false};
    results_[node.result] = std::make_unique<runtime::Placement>(
        runtime::Placement::filling(std::move(buffer), jit::row_major_strides(node.shape())));
    written_ += bytes;
    return value(node).elements.first;
  }

  Strides strides_of(const Record& node) {
    const std::int64_t* const own = value(node).elements.strides;
    return own != nullptr ? Strides(jit::Extents(own, node.header.rank))
                          : jit::row_major_strides(node.shape());
  }

  static Elements strided(const Record& node, std::byte* first, jit::Extents strides) {
    if (node.size == 1 || jit::is_row_major(node.shape(), strides)) return {first};
    const bool is_single = std::ranges::count(strides, 0) == std::ssize(strides);
    return {first, is_single ? no_steps.data() : strides.data()};
  }

  [[nodiscard]] Elements in_input(const Record& node) const {
    const auto [slot, offset] = jit::input_position(node.words());
    return strided(node, arguments_.inputs[slot].address() + offset * bytes_of(node.header.type),
                   jit::input_strides(node.header, node.words()));
  }

  /// A dense copy of a node's elements, as they broadcast to a shape.
  std::byte* spread(const Record& node, jit::Extents shape) {
    const Strides own = strides_of(node);
    std::array<std::int64_t, max_rank> strides;
    const std::size_t added = shape.size() - node.header.rank;
    for (std::size_t k = 0; k < shape.size(); ++k)
      strides[k] = k >= added && node.shape()[k - added] > 1 ? own[k - added] : 0;
    const int bytes = bytes_of(node.header.type);
    std::byte* const memory = workspace_.take(jit::element_count(shape) * bytes);
    move_all(moves(node.header.type), bytes, shape, {memory},
             {value(node).elements.first, strides.data()});
    return memory;
  }

  /// The same, with no copy where they lie so already.
  std::byte* dense(const Record& node, const Record& like) {
    const Elements elements = value(node).elements;
    return elements.strides == nullptr && node.size == like.size ? elements.first
                                                                 : spread(node, like.shape());
  }

  /// Long rows are taken one by one, which spares the copies of operands that are not dense.
  bool compute_by_rows(const Record& node, const ElementFunction& function) {
    constexpr std::int64_t long_row = 24;
    if (node.header.rank != 2 || node.shape()[1] < long_row) return false;
    Operands x = {};
    Uniforms uniforms = 0;
    std::array<std::int64_t, 3> pitches = {};
    bool is_dense = true;
    for (int k = 0; k < node.header.arity; ++k) {
      const Record& each = operand(node, k);
      const Strides strides = strides_of(each);
      const auto stride = [&](int axis) {
        return each.header.rank >= -axis && each.shape().end()[axis] > 1 ? strides[axis] : 0;
      };
      if (stride(-1) != 0 && stride(-1) != 1) return false;
      x[k] = value(each).elements.first;
      uniforms |= Uniforms{stride(-1) == 0} << k;
      pitches[k] = stride(-2) * bytes_of(each.header.type);
      is_dense &= stride(-2) == stride(-1) * node.shape()[1];
    }
    if (is_dense || uniforms + 1 == 1U << node.header.arity) return false;
    const std::int64_t row_bytes = node.shape()[1] * bytes_of(node.header.type);
    std::byte* const out = fresh(node);
    for (std::int64_t row = 0; row < node.shape()[0]; ++row) {
      function(out + row * row_bytes, x, uniforms, static_cast<int>(node.shape()[1]));
      for (int k = 0; k < node.header.arity; ++k)
        x[k] = static_cast<const std::byte*>(x[k]) + pitches[k];
    }
    return true;
  }

  void compute_map(const Record& node) {
    const ElementFunction& function = functions_.of(
        node.header.op, operand(node, node.header.arity - 1).header.type, node.header.type);
    if (compute_by_rows(node, function)) return;
    Operands x = {};
    Uniforms uniforms = 0;
    std::byte* out = nullptr;
    for (int k = 0; k < node.header.arity; ++k) {
      const Record& each = operand(node, k);
      const auto [elements, is_own] = value(each);
      const bool is_single = each.size == 1 || elements.strides == no_steps.data();
      std::byte* const memory = is_single ? elements.first : dense(each, node);
      uniforms |= Uniforms{is_single} << k;
      x[k] = memory;
      if (!is_single && (memory != elements.first || (is_own && each.uses == 1)) &&
          bytes_of(each.header.type) == bytes_of(node.header.type))
        out = memory;
    }
    if (node.size > 1 && uniforms + 1 == 1U << node.header.arity) {
      value(node) = {{workspace_.take(sizeof(std::uint64_t)), no_steps.data()}, false};
      return function(value(node).elements.first, x, uniforms, 1);
    }
    out == nullptr || node.result >= 0 ? void(out = fresh(node))
                                       : void(value(node) = {{out}, true});
    function(out, x, uniforms, static_cast<int>(node.size));
  }

  void compute_view(const Record& node) {
    const Record& source = operand(node, 0);
    const auto view = std::get<jit::ViewAttributes>(node.attributes());
    const Strides from = strides_of(source);
    auto* const strides = workspace_.take<std::int64_t>(node.header.rank);
    std::ranges::copy(view.strides_on(from), strides);
    std::byte* const first =
        value(source).elements.first + view.offset_on(from) * bytes_of(node.header.type);
    value(node) = {strided(node, first, {strides, node.header.rank}), false};
  }

  void compute_concat(const Record& node) {
    const int axis = std::get<jit::ConcatAttributes>(node.attributes()).axis;
    const Strides strides = jit::row_major_strides(node.shape());
    std::byte* next = fresh(node);
    for (int k = 0; k < node.header.arity; ++k) {
      const Record& part = operand(node, k);
      copy(part, {next, strides.begin()}, value(part).elements);
      next += part.shape()[axis] * strides[axis] * bytes_of(node.header.type);
    }
  }

  void compute_iota(const Record& node) {
    const auto count = static_cast<int>(node.size);
    const std::array<std::int64_t, 2> line = {0, 1};
    auto* const counts = workspace_.take<std::int64_t>(count);
    find_ramp(functions_.isa(), int64)(counts, line.data(), &line[1], nullptr, count);
    find_loop(functions_.isa(), Op::convert, int64, node.header.type)(fresh(node), counts, nullptr,
                                                                      nullptr, count);
  }

  /// A plan says what is wrong with an index.
  template <class Index>
  bool compute_check(const Record& node) {
    const auto extent =
        static_cast<Index>(std::get<jit::CheckAttributes>(node.attributes()).extent);
    const auto* const given = reinterpret_cast<const Index*>(dense(operand(node, 0), node));
    auto* const positions = reinterpret_cast<Index*>(fresh(node));
    bool is_sound = true;
    for (std::int64_t k = 0; k < node.size; ++k) {
      is_sound &= given[k] >= -extent && given[k] < extent;
      positions[k] = given[k] < 0 ? given[k] + extent : given[k];
    }
    return is_sound;
  }

  /// Where a gather reads its first operand, or a scatter writes it, for each element of `like`.
  const std::int64_t* find_places(const Record& node, const Record& like, const Strides& strides) {
    const auto view = std::get<jit::ViewAttributes>(node.attributes());
    const Strides steps = view.strides_on(strides);
    auto* const places = workspace_.take<std::int64_t>(like.size);
    places[0] = view.offset_on(strides);
    for (std::int64_t axis = view.rank(), done = 1; axis-- > 0; done *= like.shape()[axis]) {
      const std::int64_t step = steps[axis];
      const std::int64_t end = done * like.shape()[axis];
      if (done == 1)
        find_ramp(functions_.isa(), int64)(places, places, &step, nullptr, static_cast<int>(end));
      for (std::int64_t k = done; done > 1 && k < end; ++k) places[k] = places[k - done] + step;
    }
    for (int k = node.header.arity - view.indexed_axes.size();
         const auto axis : view.indexed_axes) {
      const Record& index = operand(node, k++);
      const auto add = [&, stride = strides[axis]](const auto* positions) {
        for (std::int64_t n = 0, size = like.size; n < size; ++n)
          places[n] += positions[n] * stride;
      };
      index.header.type == int32 ? add(reinterpret_cast<const std::int32_t*>(dense(index, like)))
                                 : add(reinterpret_cast<const std::int64_t*>(dense(index, like)));
    }
    return places;
  }

  /// Puts a scatter's value into its base, whose elements are `base`.
  void scatter(const Record& node, std::byte* base, const Strides& strides) {
    const Record& terms = operand(node, 1);
    const Moves& move = moves(node.header.type);
    const bool adds = node.header.op == Op::add;
    const auto view = std::get<jit::ViewAttributes>(node.attributes());
    const Strides steps = view.strides_on(strides);
    if (node.header.arity > 2 || adds) {
      const std::int64_t* const places = find_places(node, terms, strides);
      return (adds ? move.accumulate_at : move.scatter)(base, dense(terms, terms), places,
                                                        static_cast<int>(terms.size));
    }
    copy(terms, {base + view.offset_on(strides) * bytes_of(node.header.type), steps.begin()},
         value(terms).elements);
  }

  /// A bool in an input may be any byte, but a kernel stores only 0 and 1. The node is dense.
  void make_bools_plain(const Record& node) {
    if (node.header.type != bool_) return;
    std::byte* const first = value(node).elements.first;
    find_truth(functions_.isa())(first, first, nullptr, nullptr, static_cast<int>(node.size));
  }

  /// Gives an operand of a node that overwrites an input memory that no input shares.
  void detach(const Record& node) {
    Value& own = value(node);
    const bool is_apart = own.is_own || node.result >= 0 || node.header.kind == NodeKind::scalar;
    if (!is_apart) own = {{spread(node, node.shape())}, false};
    if (node.header.kind != NodeKind::scalar) make_bools_plain(node);
  }

  bool compute(const Record& node) {
    if (overwrites(node)) {
      for (int k = node.header.kind == NodeKind::scatter; k < node.header.arity; ++k)
        detach(operand(node, k));
      return true;
    }
    switch (node.header.kind) {
      case NodeKind::input:
      case NodeKind::destination: value(node) = {in_input(node), false}; break;
      case NodeKind::scalar: {
        auto* const bits = const_cast<std::uint64_t*>(&arguments_.scalars[node.words()[0]]);
        value(node) = {{reinterpret_cast<std::byte*>(bits)}, false};
        break;
      }
      case NodeKind::iota: compute_iota(node); break;
      case NodeKind::map: compute_map(node); break;
      case NodeKind::view: compute_view(node); break;
      case NodeKind::reshape:
      case NodeKind::copy:
        value(node) = {{dense(operand(node, 0), operand(node, 0))}, false};
        break;
      case NodeKind::concat: compute_concat(node); break;
      case NodeKind::reduce: {
        const Record& source = operand(node, 0);
        return reduce(functions_, workspace_, node, source, value(source).elements, fresh(node));
      }
      case NodeKind::check:
        return node.header.type == int32 ? compute_check<std::int32_t>(node)
                                         : compute_check<std::int64_t>(node);
      case NodeKind::gather: {
        const std::int64_t* const places = find_places(node, node, strides_of(operand(node, 0)));
        moves(node.header.type)
            .gather(fresh(node), value(operand(node, 0)).elements.first, places,
                    static_cast<int>(node.size));
        break;
      }
      default:
        copy(node, {fresh(node)}, value(operand(node, 0)).elements);
        scatter(node, value(node).elements.first, jit::row_major_strides(node.shape()));
    }
    return true;
  }

  void write(const Record& node) {
    const bool is_scatter = node.header.kind == NodeKind::scatter;
    written_ += operand(node, is_scatter).size * bytes_of(node.header.type);
    if (!is_scatter) return copy(node, in_input(node), value(operand(node, 0)).elements);
    scatter(node, value(operand(node, 0)).elements.first, strides_of(operand(node, 0)));
  }

  runtime::Device& device_;
  ElementFunctions& functions_;
  std::span<Record> nodes_;
  const runtime::Arguments& arguments_;
  runtime::Results& results_;
  std::array<Value, SmallGraph::most_nodes> values_;
  Workspace workspace_;
  std::int64_t written_ = 0;
};

}  // namespace

bool run_unplanned(runtime::Device& device, ElementFunctions& functions, const jit::Tape& tape,
                   const runtime::Arguments& arguments, runtime::Results& results) {
  const CompileMode mode = runtime::compile_mode_in_force();
  SmallGraph graph;
  if (mode == CompileMode::wait || !graph.read(tape, functions.target())) return false;
  if (mode != CompileMode::never && has_earned_plan(tape, graph)) return false;
  if (runtime::Budget::current() != nullptr)
    runtime::charge(runtime::Demand(jit::decode(tape), true).work);

  std::optional<runtime::Event> event;
  if (runtime::Event::are_wanted()) event.emplace("launch", "unplanned", device.name());
  const runtime::IeeeMode ieee;
  results.resize(graph.results());
  if (!Evaluation(device, functions, graph.all(), arguments, results).run()) {
    results.clear();
    return false;
  }
  runtime::counters.unplanned.add(1);
  return true;
}

}  // namespace ingot::cpu::quick
