#include "runtime/graph/walk.h"

#include <algorithm>
#include <bit>

#include "runtime/graph/loans.h"
#include "runtime/graph/views.h"

namespace ingot::runtime {
namespace {

Walk* spare_walks = nullptr;

/// Whether a view is within a few steps of another along each axis, as the views of a stencil are,
/// or is its transpose. Such a distance is part of the tape, so that the compiler sees which loads
/// are the same.
bool is_neighbour(const Node& first, const Node& second) {
  constexpr std::int64_t reach = 4;
  const Placement& from = *first.placement();
  const Placement& to = *second.placement();
  if (first.type() != second.type()) return false;
  Strides steps = from.strides;
  if (steps != to.strides) {
    if (steps.size() < 2 || from.offset != to.offset) return false;
    std::swap(steps[steps.size() - 2], steps[steps.size() - 1]);
    return steps == to.strides;
  }
  for (std::int64_t& step : steps) step = std::abs(step);
  std::ranges::sort(steps, std::greater<>());
  std::int64_t distance = std::abs(to.offset - from.offset);
  for (const std::int64_t step : steps) {
    if (step > 0)
      distance = std::abs(distance - step * std::min((distance + step / 2) / step, reach));
  }
  return distance < reach;
}

}  // namespace

Footprint footprint_in_storage(const Node& leaf) {
  return {{nullptr, leaf.placement()->offset * leaf.element_bytes()},
          leaf.element_bytes(),
          leaf.shape(),
          leaf.placement()->strides};
}

void settle_view(Node& view) {
  const Node* bottom = &view;
  while (bottom->placement() == nullptr && bottom->is_view()) bottom = bottom->operands()[0];
  if (bottom == &view || bottom->placement() == nullptr) return;
  std::vector<Node*> chain;
  for (Node* link = &view; link != bottom; link = link->operands()[0]) chain.push_back(link);
  for (; !chain.empty(); chain.pop_back()) {
    Node& link = *chain.back();
    auto placement = view_placement(*link.operands()[0], link.shape(), link.attributes());
    if (!placement) return;
    link.publish(std::make_unique<Placement>(std::move(*placement)));
  }
}

Walk::Pointer Walk::start() {
  if (spare_walks == nullptr) return Pointer(new Walk);
  return Pointer(std::exchange(spare_walks, spare_walks->next_spare_));
}

void Walk::Recycle::operator()(Walk* walk) const {
  if (walk->visits_.size() > 1 << 16) return delete walk;
  [](auto&... lists) {
    (lists.clear(), ...);
  }(walk->tape, walk->arguments.inputs, walk->arguments.scalars, walk->stored_nodes, walk->results,
    walk->visits_, walk->frames_, walk->finished_, walk->result_ids_, walk->stored_, walk->slots_,
    walk->seen_, walk->updates, walk->absent, walk->sharing, walk->outdated, walk->state_kinds,
    walk->recovering_);
  walk->overwritten.reset();
  walk->assignments_ = 0;
  walk->as_scalar = nullptr;
  walk->met_claim = walk->reads_counted = walk->reads_state = false;
  walk->next_spare_ = std::exchange(spare_walks, walk);
}

int Walk::slot_for(const Node& leaf) {
  const Placement& placement = *leaf.placement();
  std::int32_t& latest = seen_[placement.storage.get()];
  // Only the last few are tried, so that many views of one buffer take linear time.
  int tries = placement.storage->undo == nullptr ? 8 : 0;
  for (int slot = latest; slot >= 0 && tries-- > 0; slot = slots_[slot].previous_of_storage) {
    if (is_neighbour(*slots_[slot].first, leaf)) return slot;
  }
  slots_.push_back({&leaf, latest});
  arguments.inputs.push_back(placement.storage->site + placement.offset * leaf.element_bytes());
  return latest = static_cast<int>(slots_.size() - 1);
}

void Walk::record(Node& node) {
  const Placement* placement = node.placement();
  jit::RecordHeader header = node.header();
  const bool is_given = as_scalar && placement != nullptr && as_scalar(node);
  if (is_given) {
    placement = nullptr;
    header = {jit::NodeKind::scalar, jit::Op::positive, header.type, 0, 0, 1};
  } else if (placement != nullptr) {
    header = {jit::NodeKind::input,
              jit::Op::positive,
              header.type,
              header.rank,
              0,
              static_cast<std::uint16_t>(2 + header.rank)};
  }
  const auto id = static_cast<jit::NodeId>(visits_.size());
  visits_.push_back({&node, tape.size(), 0});
  tape.push_back(std::bit_cast<std::int64_t>(header));
  for (auto operand = finished_.end() - header.arity; operand != finished_.end(); ++operand) {
    ++visits_[*operand].edges;
    tape.push_back(*operand);
  }
  finished_.resize(finished_.size() - header.arity);
  finished_.push_back(id);
  for (const std::int64_t extent : node.shape()) tape.push_back(extent);

  if (placement != nullptr) {
    const int slot = slot_for(node);
    jit::append_input(tape, slot, placement->offset - slots_[slot].first->placement()->offset,
                      placement->strides);
    if (&placement->storage->site.device() != &node.device()) absent.push_back(&node);
    if (placement->storage->snapshot != nullptr) sharing.push_back(id);
    reads_state |= placement->storage->state_kinds != 0;
    reads_counted |= placement->storage->was_counted;
    if (placement->storage->undo != nullptr) outdated.push_back(id);
  } else if (header.kind == jit::NodeKind::scalar) {
    // The word that holds a live scalar's bits says on the tape which argument has them.
    tape.push_back(std::ssize(arguments.scalars));
    arguments.scalars.push_back(is_given ? 0 : node.attribute_words().front());
  } else {
    for (const std::int64_t word : node.attribute_words()) tape.push_back(word);
    if (header.kind == jit::NodeKind::scatter && node.operands()[0]->placement() != nullptr) {
      updates.push_back(&node);
      met_claim |= node.claimed;
    }
  }
  if (node.references() > 1) seen_[&node] = id;
}

// A node with one reference is reached once, so most nodes never touch the table.
void Walk::enter(Node& node) {
  if (node.references() > 1) {
    if (const jit::NodeId id = seen_[&node]; id >= 0) return finished_.push_back(id);
  }
  if (node.is_view()) settle_view(node);
  if (node.placement() != nullptr) return record(node);
  frames_.push_back({&node, 0});
}

jit::NodeId Walk::add(Node& root) {
  if (const jit::NodeId id = seen_[&root]; id >= 0) return id;
  enter(root);
  while (!frames_.empty()) {
    Frame& top = frames_.back();
    Node& node = *top.node;
    if (top.next_operand < node.header().arity) {
      enter(*node.operands()[top.next_operand++]);
    } else {
      frames_.pop_back();
      record(node);
    }
  }
  const jit::NodeId id = finished_.back();
  finished_.pop_back();
  return seen_[&root] = id;
}

std::span<const std::int64_t> Walk::operands(jit::NodeId id) const {
  const std::int64_t* header = &tape[visits_[id].record];
  return {header + 1, std::bit_cast<jit::RecordHeader>(*header).arity};
}

jit::MemoryAttributes Walk::memory_of(jit::NodeId leaf) const {
  const std::int64_t* const record = &tape[visits_[leaf].record];
  const auto header = std::bit_cast<jit::RecordHeader>(*record);
  return std::get<jit::MemoryAttributes>(
      jit::decode(header, {record + 1 + header.rank, header.attributes}));
}

void Walk::write(jit::RecordHeader header, jit::Extents operands, jit::Extents shape,
                 const jit::Attributes& attributes) {
  header.rank = shape.size();
  header.arity = operands.size();
  header.attributes = jit::word_count(attributes);
  tape.push_back(std::bit_cast<std::int64_t>(header));
  tape.insert(tape.end(), operands.begin(), operands.end());
  tape.insert(tape.end(), shape.begin(), shape.end());
  jit::append(tape, attributes);
}

bool Walk::is_only_reader(const std::shared_ptr<Storage>& storage, std::int64_t others) const {
  std::vector<bool> reads(visits_.size());
  for (jit::NodeId id = 0; id < std::ssize(reads); ++id) {
    const Placement* placement = visits_[id].node->placement();
    reads[id] = placement != nullptr && placement->storage == storage;
    others += reads[id];
    for (const std::int64_t operand : operands(id)) reads[id] = reads[id] || reads[operand];
    if (reads[id] && is_held(id) && !is_stored(id)) return false;
  }
  return storage.use_count() == others;
}

void Walk::store(jit::NodeId id) {
  if (is_stored(id)) return;
  stored_.resize(visits_.size());
  stored_[id] = 1;
  result_ids_.push_back(id);
  stored_nodes.emplace_back(*visits_[id].node);
}

void Walk::store_state(jit::NodeId id, std::uint64_t kinds) {
  store(id);
  state_kinds.resize(result_ids_.size());
  state_kinds[std::ranges::find(result_ids_, id) - result_ids_.begin()] = kinds;
}

void Walk::unstore(std::size_t position) {
  stored_[result_ids_[position]] = 0;
  state_kinds.resize(result_ids_.size());
  [&](auto&... lists) { (lists.erase(lists.begin() + position), ...); }(result_ids_, stored_nodes,
                                                                        state_kinds);
}

void Walk::redirect_scatter(Node& target, const jit::ViewAttributes& view,
                            std::span<const jit::NodeId> overlapping) {
  const Visit scatter = visits_.back();
  const auto id = static_cast<jit::NodeId>(visits_.size() - 1);
  std::vector<std::int64_t> wiring(operands(id).begin(), operands(id).end());
  tape.resize(scatter.record);
  visits_.pop_back();

  // The target takes the scatter's number, as an input that then becomes a destination.
  record(target);
  jit::MemoryAttributes memory = memory_of(id);
  for (const jit::NodeId input : overlapping) memory.overlapping.push_back(memory_of(input).slot);
  tape.resize(scatter.record);
  write({jit::NodeKind::destination, jit::Op::positive, target.type(), 0, 0, 0}, {}, target.shape(),
        memory);

  result_ids_ = {id + 1};
  wiring[0] = id;
  visits_.push_back({scatter.node, tape.size(), 0});
  write(scatter.node->header(), wiring, target.shape(), view);
}

void Walk::assign(const Node& destination, jit::NodeId value) {
  const Footprint written = footprint_of(destination);
  const Placement& placement = *destination.placement();
  jit::MemoryAttributes memory = {.slot = -1, .offset = 0, .strides = placement.strides};
  for (const jit::NodeId id : sharing) {
    const Node& leaf = *visits_[id].node;
    if (!may_overlap(footprint_of(leaf), written)) continue;
    const jit::MemoryAttributes input = memory_of(id);
    if (std::ranges::count(memory.overlapping, input.slot) == 0)
      memory.overlapping.push_back(input.slot);
    // In the slot of an input that is the same view, the compiler can see which reads are harmless.
    if (leaf.type() == destination.type() && is_same_view(footprint_of(leaf), written))
      std::tie(memory.slot, memory.offset) = std::pair(input.slot, input.offset);
  }
  if (memory.slot < 0) {
    memory.slot = static_cast<int>(arguments.inputs.size());
    arguments.inputs.push_back(placement.storage->site + placement.offset * written.element_bytes);
  }
  assign(value, memory);
}

void Walk::assign(jit::NodeId value, const jit::MemoryAttributes& memory, bool is_fresh) {
  const Node& node = *visits_[value].node;
  const jit::Op op = is_fresh ? jit::fresh_assignment : jit::Op::positive;
  const std::int64_t operand = value;
  write({jit::NodeKind::assign, op, node.type(), 0, 0, 0}, {&operand, 1}, node.shape(), memory);
  result_ids_.push_back(static_cast<jit::NodeId>(visits_.size()) + assignments_++);
}

bool Walk::restore_outdated() {
  std::vector<std::shared_ptr<Storage>> mostly_read;
  for (const jit::NodeId id : outdated) {
    const std::shared_ptr<Storage>& storage = visits_[id].node->placement()->storage;
    if (4 * visits_[id].node->bytes() > storage->bytes) mostly_read.push_back(storage);
  }
  for (const std::shared_ptr<Storage>& storage : mostly_read) storage->restore();
  return mostly_read.empty();
}

void Walk::trace_outdated() {
  for (const jit::NodeId id : outdated) {
    const Node& leaf = *visits_[id].node;
    const Footprint elements = footprint_in_storage(leaf);
    recovering_.push_back({memory_of(id).slot, elements.first.address,
                           Recovery(*leaf.placement()->storage, elements)});
  }
  outdated.clear();
}

void Walk::make_copies() {
  for (const auto& [slot, first, recovery] : recovering_)
    arguments.inputs[slot] = recovery.run() + first;
  recovering_.clear();
  if (overwritten != nullptr) overwritten->fill();
}

void Walk::finish() {
  for (const jit::NodeId id : result_ids_) tape.push_back(id);
  tape.push_back(std::ssize(result_ids_));
}

}  // namespace ingot::runtime
