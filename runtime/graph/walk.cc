#include "runtime/walk.h"

#include <algorithm>
#include <bit>

#include "runtime/loans.h"
#include "runtime/views.h"

namespace ingot::runtime {
namespace {

Walk* spare_walks = nullptr;

/// Whether a view is within a few steps of another along each axis, as the views of a stencil are.
/// Such a distance is part of the tape, so that the compiler sees which loads are the same.
bool is_neighbour(const Node& first, const Node& second) {
  constexpr std::int64_t reach = 4;
  const Placement& from = *first.placement();
  const Placement& to = *second.placement();
  if (first.type() != second.type() || from.strides != to.strides) return false;
  Strides steps = from.strides;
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

void settle_view(Node& view) {
  const Node* bottom = &view;
  while (bottom->placement() == nullptr && bottom->is_view()) bottom = bottom->operands()[0];
  if (bottom == &view || bottom->placement() == nullptr) return;
  std::vector<Node*> chain;
  for (Node* link = &view; link != bottom; link = link->operands()[0]) chain.push_back(link);
  for (; !chain.empty(); chain.pop_back()) {
    Node& link = *chain.back();
    auto placement =
        view_placement(*link.operands()[0], link.kind(), link.shape(), link.attributes());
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
    walk->seen_, walk->updates, walk->absent, walk->sharing);
  walk->assignments_ = 0;
  walk->as_scalar = nullptr;
  walk->met_claim = false;
  walk->next_spare_ = std::exchange(spare_walks, walk);
}

int Walk::slot_for(const Node& leaf) {
  const Placement& placement = *leaf.placement();
  std::int32_t& latest = seen_[placement.storage.get()];
  // Only the last few are tried, so that many views of one buffer take linear time.
  int tries = 8;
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
    tape.push_back(slot);
    tape.push_back(placement->offset - slots_[slot].first->placement()->offset);
    for (const std::int64_t stride : placement->strides) tape.push_back(stride);
    if (&placement->storage->site.device() != &node.device()) absent.push_back(&node);
    if (placement->storage->snapshot != nullptr) sharing.push_back(id);
  } else if (header.kind == jit::NodeKind::scalar) {
    tape.push_back(std::ssize(arguments.scalars));
    arguments.scalars.push_back(is_given ? 0 : node.attributes()[0]);
  } else {
    for (const std::int64_t attribute : node.attributes()) tape.push_back(attribute);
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

std::pair<std::int64_t, std::int64_t> Walk::place_of(jit::NodeId leaf) const {
  const std::size_t attributes = visits_[leaf].record + 1 + visits_[leaf].node->rank();
  return {tape[attributes], tape[attributes + 1]};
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

void Walk::redirect_scatter(Node& target, jit::Extents attributes,
                            std::span<const jit::NodeId> overlapping) {
  const auto header_at = [&](std::size_t position) {
    return std::bit_cast<jit::RecordHeader>(tape[position]);
  };
  const Visit scatter = visits_.back();
  const auto id = static_cast<jit::NodeId>(visits_.size() - 1);
  jit::RecordHeader header = header_at(scatter.record);
  std::vector<std::int64_t> wiring(operands(id).begin(), operands(id).end());
  tape.resize(scatter.record);
  visits_.pop_back();

  record(target);
  jit::RecordHeader destination = header_at(scatter.record);
  destination.kind = jit::NodeKind::destination;
  destination.attributes += overlapping.size();
  tape[scatter.record] = std::bit_cast<std::int64_t>(destination);
  for (const jit::NodeId input : overlapping) tape.push_back(place_of(input).first);

  result_ids_ = {id + 1};
  wiring[0] = id;
  header.rank = target.rank();
  header.attributes = attributes.size();
  visits_.push_back({scatter.node, tape.size(), 0});
  tape.push_back(std::bit_cast<std::int64_t>(header));
  for (const jit::Extents words : {jit::Extents(wiring), target.shape(), attributes}) {
    tape.insert(tape.end(), words.begin(), words.end());
  }
}

void Walk::assign(const Node& destination, jit::NodeId value) {
  const Footprint written = footprint_of(destination);
  std::vector<std::int64_t> overlapping;
  // In the slot of an input that is the same view, the compiler can see which reads are harmless.
  std::optional<std::pair<std::int64_t, std::int64_t>> place;
  for (const jit::NodeId id : sharing) {
    const Node& leaf = *visits_[id].node;
    if (!may_overlap(footprint_of(leaf), written)) continue;
    const auto [slot, offset] = place_of(id);
    if (std::ranges::count(overlapping, slot) == 0) overlapping.push_back(slot);
    if (leaf.type() == destination.type() && is_same_view(footprint_of(leaf), written))
      place = {slot, offset};
  }
  const Placement& placement = *destination.placement();
  if (!place) {
    place = {std::ssize(arguments.inputs), 0};
    arguments.inputs.push_back(placement.storage->site + placement.offset * written.element_bytes);
  }

  assign(value, *place, placement.strides, overlapping);
}

void Walk::assign(jit::NodeId value, std::pair<std::int64_t, std::int64_t> place,
                  jit::Extents strides, jit::Extents overlapping_slots, bool is_fresh) {
  const Node& node = *visits_[value].node;
  const jit::RecordHeader header = {
      jit::NodeKind::assign,
      is_fresh ? jit::fresh_assignment : jit::Op::positive,
      node.type(),
      node.header().rank,
      1,
      static_cast<std::uint16_t>(2 + node.rank() + overlapping_slots.size())};
  tape.insert(tape.end(), {std::bit_cast<std::int64_t>(header), value});
  const std::int64_t where[] = {place.first, place.second};
  for (const jit::Extents words : {node.shape(), jit::Extents(where), strides, overlapping_slots})
    tape.insert(tape.end(), words.begin(), words.end());
  result_ids_.push_back(static_cast<jit::NodeId>(visits_.size()) + assignments_++);
}

void Walk::finish() {
  for (const jit::NodeId id : result_ids_) tape.push_back(id);
  tape.push_back(std::ssize(result_ids_));
}

}  // namespace ingot::runtime
