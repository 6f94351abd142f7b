#include "runtime/evaluate/retention.h"

#include <algorithm>
#include <vector>

#include "jit/passes/contractions.h"
#include "jit/passes/updates.h"
#include "runtime/graph/summaries.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;
using jit::NodeKind;

/// How often the unnamed links of a chain are recomputed before it counts as a loop's state.
constexpr int growing_chain = 3;
/// A grid or a table reads no buffer, but up to this size it counts as if its counter were one.
constexpr std::int64_t largest_table = 1 << 22;
/// Storing less than this costs little, since it stays in a cache.
constexpr std::int64_t small_bytes = 4 << 20;
/// So small a value costs less to store than its graph does to walk, once it is used so often.
constexpr std::int64_t slight_bytes = 256 << 10;
constexpr int often = 4;
/// So many instructions for each element hide behind its load.
constexpr double cheap = 4;
/// More take longer than storing it and loading it back.
constexpr double costly = 40;

/// Of a node and all beneath it, down to what is in memory.
struct Beneath {
  bool repeats = false;
  /// The most passes of a node that is reached through unheld nodes alone.
  int unheld_passes = 0;
  std::int64_t largest_read = 0;
  /// Instructions, for all of its elements.
  double work = 0;
  /// One of the arrays that it reads; and whether it reads another.
  NodeId array = -1;
  bool reads_several = false;
  /// Whether the program has let go of an array that it reads, as a loop does of its old state.
  bool replaces = false;
  /// Whether there is a node that takes a launch of its own.
  bool has_launch = false;
  /// See `kind_bit`.
  std::uint64_t state_kinds = 0;

  void include(const Node& node, const Beneath& operand) {
    repeats |= operand.repeats;
    unheld_passes = std::max(unheld_passes, operand.unheld_passes);
    largest_read = reads_with(node, largest_read, operand.largest_read);
    work += operand.work;
    reads_several |=
        operand.reads_several || (std::min(array, operand.array) >= 0 && array != operand.array);
    array = std::max(array, operand.array);
    replaces |= operand.replaces;
    has_launch |= operand.has_launch;
    state_kinds |= operand.state_kinds;
  }
};

bool takes_a_launch(const Node& node) {
  return node.kind() == NodeKind::library || node.kind() == NodeKind::scatter ||
         node.kind() == NodeKind::scan || node.kind() == NodeKind::sweep ||
         node.kind() == NodeKind::segment;
}

bool is_small_update(const NodeRef& node) {
  return node->kind() == NodeKind::scatter &&
         !jit::is_large_update(node->operands()[1]->size(), node->size());
}

bool is_mask(const NodeRef& node) { return node->type() == bool_ && node->size() > 1; }

bool succeeds(const Node& node, const Beneath& beneath) {
  return does_work(node) && (beneath.state_kinds & kind_bit(node)) != 0;
}

/// Whether the walk is for a small update, and reads a loop's state.
bool writes_state(const Walk& walk) {
  return walk.stored_nodes.size() == 1 && is_small_update(walk.stored_nodes[0]) && walk.reads_state;
}

class Retention {
 public:
  explicit Retention(Walk& walk)
      : walk_(walk),
        is_probe_(gives_little() || std::ranges::any_of(walk.stored_nodes, is_small_update)),
        gives_mask_(std::ranges::any_of(walk.stored_nodes, is_mask)) {}

  void run() {
    if (is_probe_) find_other_uses();
    find_scattered();
    beneath_.reserve(walk_.visits().size());
    for (NodeId id = 0; id < std::ssize(walk_.visits()); ++id) {
      const Node& node = *walk_.visits()[id].node;
      Beneath own = survey(id);
      if (!walk_.is_held(id)) {
        own.unheld_passes = std::max<int>(own.unheld_passes, node.passes);
        // The last row that a loop writes is made by the same kernel as the others.
        if (writes_state(walk_) && &node == walk_.stored_nodes[0]->operands()[1] &&
            succeeds(node, own))
          walk_.store(id);
      } else {
        if (node.placement() == nullptr) consider(id, own);
        own.unheld_passes = 0;
      }
      if (const NodeId body = walk_.is_stored(id) ? id : body_of(id); walk_.is_stored(body)) {
        const std::int64_t size = std::min(node.size(), walk_.visits()[body].node->size());
        own = {.largest_read = size, .array = size > 1 ? body : -1, .state_kinds = own.state_kinds};
      }
      beneath_.push_back(own);
    }
    // A view of what is stored anyway needs no kernel.
    for (std::size_t k = walk_.stored_nodes.size(); k-- > 0;) {
      const NodeId id = walk_.result_ids()[k];
      if (body_of(id) != id && walk_.is_stored(body_of(id))) walk_.unstore(k);
    }
  }

 private:
  [[nodiscard]] bool gives_little() const {
    std::int64_t given = 0;
    std::int64_t read = 0;
    for (const NodeRef& result : walk_.stored_nodes) given = std::max(given, result->bytes());
    for (const Walk::Visit& visit : walk_.visits()) {
      if (visit.node->placement() != nullptr) read = std::max(read, visit.node->bytes());
    }
    return given > 0 && 4 * given <= read;
  }

  void find_other_uses() {
    has_other_use_.resize(walk_.visits().size());
    for (auto id = static_cast<NodeId>(walk_.visits().size()); id-- > 0;) {
      const Node& node = *walk_.visits()[id].node;
      const bool passes_on = !has_other_use_[id] && !walk_.is_stored(id) &&
                             (node.is_view() || node.header().op == jit::Op::astype);
      if (node.kind() == NodeKind::reduce || passes_on) continue;
      for (const std::int64_t operand : walk_.operands(id)) has_other_use_[operand] = true;
    }
  }

  void find_scattered() {
    for (NodeId id = 0; id < std::ssize(walk_.visits()); ++id) {
      const Node& node = *walk_.visits()[id].node;
      if (node.placement() != nullptr || node.kind() != NodeKind::scatter ||
          node.header().arity < 3)
        continue;
      const jit::Target* const target = node.device().plans_for();
      const std::int64_t values = node.operands()[1]->size();
      if (target != nullptr && target->is_simd() && values >= target->grain &&
          jit::bin_blocks(values, node.size(), *target) == 1)
        scattered_.push_back(body_of(static_cast<NodeId>(walk_.operands(id)[1])));
    }
  }

  [[nodiscard]] Beneath survey(NodeId id) const {
    const Node& node = *walk_.visits()[id].node;
    if (const Placement* placement = node.placement()) {
      return {.largest_read = distinct_elements(node),
              .array = distinct_elements(node) > 1 ? id : -1,
              .replaces = distinct_elements(node) > 1 && !walk_.is_held(id) &&
                          placement->storage.use_count() == 1,
              .state_kinds = placement->storage->state_kinds};
    }
    Beneath own = {.largest_read = distinct_elements(node)};
    for (const std::int64_t operand : walk_.operands(id)) own.include(node, beneath_[operand]);
    if (!does_work(node)) return own;
    const Node& counted = node.kind() == NodeKind::reduce ? *node.operands()[0] : node;
    own.work += static_cast<double>(counted.size()) * cost_of(node);
    own.repeats |= node.passes > 0;
    own.has_launch |= takes_a_launch(node);
    return own;
  }

  /// What to store for a held node: for a view that shows most of its operand, that operand.
  [[nodiscard]] NodeId body_of(NodeId id) const {
    const std::int64_t shown = walk_.visits()[id].node->size();
    NodeId body = id;
    while (walk_.visits()[body].node->is_view() &&
           walk_.visits()[body].node->placement() == nullptr)
      body = static_cast<NodeId>(walk_.operands(body)[0]);
    const Node& node = *walk_.visits()[body].node;
    return does_work(node) && node.size() <= 2 * shown ? body : id;
  }

  void consider(NodeId id, const Beneath& own) {
    const NodeId body = walk_.is_stored(id) ? id : body_of(id);
    const Node& node = *walk_.visits()[body].node;
    // A part of a held array is left to that array.
    if (node.is_view() && walk_.is_held(static_cast<NodeId>(walk_.operands(body)[0]))) return;

    const bool fits = !is_swollen(node, own.largest_read);
    const bool is_small = node.bytes() < small_bytes;
    // State that starts from `zeros` reads no buffer, and gives itself away by growing.
    const bool grows = node.passes == 0 && own.unheld_passes >= growing_chain;
    const bool is_cheap =
        own.work <= cheap * static_cast<double>(node.size()) && !own.reads_several;
    const bool is_state = fits ? own.repeats || (succeeds(node, own) && (is_small || !is_cheap))
                               : own.repeats && grows;
    if (is_state) walk_.store_state(body, kind_bit(node));
    if (!does_work(node)) return;
    if (node.passes >= often && node.bytes() <= slight_bytes) return walk_.store(body);
    if (fits && own.work > costly * static_cast<double>(node.size()) &&
        std::ranges::count(scattered_, body) > 0)
      return walk_.store(body);
    const bool is_probed =
        is_probe_ && (!is_cheap || gives_mask_) && (has_other_use_[id] || own.replaces);
    if (takes_a_launch(node) ? !may_fuse_away(node, own)
                             : fits && is_small && (own.has_launch || is_probed))
      walk_.store(body);
  }

  /// A thin product is generated, and may be as large as any temporary. It gets one pass.
  static bool may_fuse_away(const Node& node, const Beneath& own) {
    return node.kind() == NodeKind::library && node.passes == 0 && node.bytes() >= small_bytes &&
           is_swollen(node, own.largest_read) &&
           node.operands()[0]->shape().back() <= jit::thin_product &&
           node.as<jit::LibraryAttributes>().procedure == jit::Procedure::matmul;
  }

  Walk& walk_;
  bool is_probe_;
  /// What a mask is made from is likely to be indexed by it next, however cheap that is.
  bool gives_mask_;
  std::vector<Beneath> beneath_;
  /// In a probe: whether anything but a reduction reads each node. In `sum(a * b).item()`, the
  /// product is held only because C++ keeps it until the statement ends.
  std::vector<bool> has_other_use_;
  /// The values of the scatters that one thread writes. A plan would store a costly one first.
  std::vector<NodeId> scattered_;
};

}  // namespace

std::uint64_t kind_bit(const Node& node) {
  return std::uint64_t{1} << (static_cast<int>(node.header().op) +
                              7 * static_cast<int>(node.kind())) %
                                 64;
}

int cost_of(const Node& node) {
  const bool is_op = node.kind() == NodeKind::map || node.kind() == NodeKind::reduce;
  return is_op ? std::max(info(node.header().op).cost, 1) : node.kind() == NodeKind::copy ? 1 : 20;
}

std::int64_t distinct_elements(const Node& source) {
  if (const Placement* placement = source.placement())
    return std::min(source.size(), placement->storage->bytes / source.element_bytes());
  return source.kind() == NodeKind::iota ? std::min(source.size(), largest_table) : 0;
}

void store_held(Walk& walk) {
  if (writes_state(walk)) return Retention(walk).run();
  for (NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Node& node = *walk.visits()[id].node;
    if (node.placement() == nullptr && node.header().arity > 0 && walk.is_held(id) &&
        !walk.is_stored(id))
      return Retention(walk).run();
  }
}

void note_passes(const Walk& walk) {
  for (const Walk::Visit& visit : walk.visits()) {
    Node& node = *visit.node;
    if (!does_work(node)) continue;
    if (node.passes == 0 && is_summary(node)) note_summary_read(node);
    if (node.passes < 127) ++node.passes;
  }
}

}  // namespace ingot::runtime
