#include "runtime/graph/node.h"

#include <algorithm>
#include <array>
#include <new>
#include <vector>

#include "jit/routine/routine.h"
#include "jit/target/library.h"
#include "jit/target/subplan.h"
#include "runtime/device/budget.h"
#include "runtime/graph/census.h"
#include "runtime/graph/loans.h"
#include "runtime/graph/summaries.h"

namespace ingot::runtime {
namespace {

static_assert(sizeof(Node) == 40);

/// Freed blocks of one thread, by their number of trailing words. It has no destructor, so that it
/// is cheap to reach and still usable while the thread ends; `Drain` empties it.
struct FreeBlocks {
  static constexpr std::size_t most_words = 16;
  static constexpr int capacity = 4096;

  std::array<void*, most_words> lists = {};
  int room = 0;
  bool opened = false;
};
constinit thread_local FreeBlocks free_blocks;

struct Drain {
  ~Drain() {
    for (void*& list : free_blocks.lists) {
      while (list != nullptr) operator delete(std::exchange(list, *static_cast<void**>(list)));
    }
    free_blocks.room = 0;
  }
};

std::size_t block_bytes(std::size_t words) { return sizeof(Node) + 8 * words; }

// A budget counts only the blocks that pass the pool, which keeps it off the usual path.
void* allocate_block(std::size_t words) {
  FreeBlocks& pool = free_blocks;
  if (words < FreeBlocks::most_words && pool.lists[words] != nullptr) {
    ++pool.room;
    return std::exchange(pool.lists[words], *static_cast<void**>(pool.lists[words]));
  }
  if (!std::exchange(pool.opened, true)) {
    thread_local const Drain drain;
    pool.room = FreeBlocks::capacity;
  }
  if (Budget* const budget = Budget::current()) {
    budget->require_room(static_cast<double>(block_bytes(words)));
    budget->hold(static_cast<double>(block_bytes(words)));
  }
  return operator new(block_bytes(words));
}

void free_block(FreeBlocks& pool, void* block, std::size_t words) {
  if (words >= FreeBlocks::most_words || pool.room == 0) {
    if (Budget* const budget = Budget::current())
      budget->hold(-static_cast<double>(block_bytes(words)));
    return operator delete(block);
  }
  --pool.room;
  new (block) void*(std::exchange(pool.lists[words], block));
}

std::size_t trailing_words(const jit::RecordHeader& header) {
  return header.rank + header.attributes + header.arity;
}

/// Operands that are about equally deep have most of their graph in common. Adding up their bytes
/// would double the estimate at each step.
bool are_of_one_loop(int depth, int other) {
  constexpr int deep = 16;
  return std::min(depth, other) >= deep && std::abs(depth - other) <= deep / 2;
}

NodeRef pending_on_snapshots(Device& device, NodeDescription description) {
  std::vector<NodeRef> readers;
  std::vector<Node*> operands;
  for (Node* operand : description.operands) {
    if (operand->is_guarded()) operand = readers.emplace_back(reader_of(*operand)).get();
    operands.push_back(operand);
  }
  description.operands = operands;
  return Node::pending(device, description);
}

}  // namespace

Node* Node::allocate(Device& device, const NodeDescription& description) {
  const bool has_attributes = !std::holds_alternative<std::monostate>(description.attributes);
  const jit::RecordHeader header = {
      description.kind,
      description.op,
      description.type,
      static_cast<std::uint8_t>(description.shape.size()),
      static_cast<std::uint16_t>(description.operands.size()),
      static_cast<std::uint16_t>(has_attributes ? jit::word_count(description.attributes) : 0)};
  Node* node = new (allocate_block(trailing_words(header))) Node(device, header);
  auto* word = reinterpret_cast<std::int64_t*>(node + 1);
  for (const std::int64_t extent : description.shape) *word++ = extent;
  if (has_attributes) word = jit::encode(description.attributes, word);
  for (Node* operand : description.operands) new (word++) Node*(operand);
  if (const jit::Routine* const routine = node->routine()) routine->retain();
  if (const jit::Subplan* const subplan = node->subplan()) subplan->retain();
  return node;
}

const jit::Routine* Node::routine() const {
  const bool has_one = kind() == jit::NodeKind::call || kind() == jit::NodeKind::sweep;
  return has_one ? as<jit::RoutineAttributes>().routine : nullptr;
}

const jit::Subplan* Node::subplan() const {
  return kind() == jit::NodeKind::library ? as<jit::LibraryAttributes>().subplan : nullptr;
}

bool Node::checks() const {
  if (kind() == jit::NodeKind::library)
    return jit::may_refuse(as<jit::LibraryAttributes>().procedure);
  return kind() == jit::NodeKind::check || (routine() != nullptr && !routine()->checks.empty());
}

NodeRef Node::pending(Device& device, const NodeDescription& description) {
  if (std::ranges::any_of(description.operands, &Node::is_guarded)) {
    return pending_on_snapshots(device, description);
  }
  Node* node = allocate(device, description);
  node->serial_ = static_cast<std::uint32_t>(++nodes_made);
  int depth = 0;
  float bytes = 0;
  bool may_fail = node->checks();
  for (Node* operand : description.operands) {
    operand->retain();
    const int own_depth = operand->depth.load(std::memory_order_relaxed);
    const float own_bytes = operand->bytes_beneath.load(std::memory_order_relaxed);
    bytes = are_of_one_loop(depth, own_depth) ? std::max(bytes, own_bytes) : bytes + own_bytes;
    depth = std::max(depth, own_depth);
    may_fail |= operand->may_fail();
  }
  node->marks_.store(may_fail, std::memory_order_relaxed);
  node->depth.store(std::min(depth + 1, 0xffff), std::memory_order_relaxed);
  node->bytes_beneath.store(bytes, std::memory_order_relaxed);
  return NodeRef::adopt(node);
}

NodeRef Node::number(Device& device, DType type, std::uint64_t bits) {
  Node* const node = new (allocate_block(1))
      Node(device, {jit::NodeKind::scalar, jit::Op::positive, type, 0, 0, 1});
  new (node + 1) std::int64_t(static_cast<std::int64_t>(bits));
  node->serial_ = static_cast<std::uint32_t>(++nodes_made);
  node->depth.store(1, std::memory_order_relaxed);
  return NodeRef::adopt(node);
}

NodeRef Node::evaluated(Device& device, DType type, jit::Extents shape, Placement placement) {
  NodeRef node = NodeRef::adopt(
      allocate(device, {.kind = jit::NodeKind::input, .type = type, .shape = shape}));
  node->publish(std::make_unique<Placement>(std::move(placement)));
  return node;
}

void Node::publish(std::unique_ptr<Placement> placement) {
  depth.store(0, std::memory_order_relaxed);
  bytes_beneath.store(static_cast<float>(placement->storage->bytes), std::memory_order_relaxed);
  // A device may not have run the checks yet.
  const Buffer* const buffer = placement->storage->site.buffer.get();
  if (buffer != nullptr && buffer->verdict != nullptr) {
    marks_.fetch_or(1, std::memory_order_relaxed);
  } else if (may_fail()) {
    note_sound();
  }
  placement_.store(placement.release(), std::memory_order_release);
  for (Node* operand : operands()) operand->release();
}

// The dead form a list, so a graph of any depth needs neither stack nor heap to be destroyed.
void Node::destroy(Node* node) noexcept {
  FreeBlocks& pool = free_blocks;
  node->next_dead_ = nullptr;
  while (node != nullptr) {
    Node* next = node->next_dead_;
    if (node->placement() == nullptr) {
      if (node->passes == 0 && is_summary(*node)) note_summary_read(*node);
      for (Node* operand : node->operands()) {
        if (operand->drop_reference()) operand->next_dead_ = std::exchange(next, operand);
      }
    }
    if (const jit::Routine* const routine = node->routine()) routine->release();
    if (const jit::Subplan* const subplan = node->subplan()) subplan->release();
    delete node->placement();
    free_block(pool, node, trailing_words(node->header_));
    node = next;
  }
}

}  // namespace ingot::runtime
