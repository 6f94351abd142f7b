// A node of the live graph. It changes once, from pending to evaluated.
//
// Programs build one for each operation, so it is a single pooled block: 40 bytes, then a word for
// each operand, extent and attribute. A binary operation on one axis takes 64 bytes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "jit/graph/tape.h"
#include "runtime/device/storage.h"
#include "runtime/graph/census.h"

namespace ingot::jit {
struct Routine;
}

namespace ingot::runtime {

class Node;
using NodeRef = Ref<Node>;

struct NodeDescription {
  jit::NodeKind kind;
  jit::Op op = jit::Op::positive;
  DType type;
  jit::Extents shape = {};
  std::span<Node* const> operands = {};
  const jit::Attributes& attributes = jit::no_attributes;
};

class Node {
 public:
  /// In place of an operand whose memory may change, it reads a snapshot.
  static NodeRef pending(Device& device, const NodeDescription& description);
  /// A pending `scalar`, from its bits.
  static NodeRef number(Device& device, DType type, std::uint64_t bits);
  static NodeRef evaluated(Device& device, DType type, jit::Extents shape, Placement placement);

  /// Gives a number that nothing else refers to another value. Otherwise it does nothing.
  bool try_to_become(Device& device, DType type, std::uint64_t bits) {
    if (!is_number() || references() > 1) return false;
    header_.type = type;
    device_ = &device;
    serial_ = static_cast<std::uint32_t>(++nodes_made);
    *reinterpret_cast<std::uint64_t*>(this + 1) = bits;
    return true;
  }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (drop_reference()) destroy(this);
  }
  [[nodiscard]] std::int64_t references() const {
    return references_.load(std::memory_order_acquire);
  }

  [[nodiscard]] const jit::RecordHeader& header() const { return header_; }
  [[nodiscard]] jit::NodeKind kind() const { return header_.kind; }
  /// Whether its value is in its attributes. Once a `scalar` has a buffer, that may be written.
  [[nodiscard]] bool is_number() const {
    return kind() == jit::NodeKind::scalar && placement() == nullptr;
  }
  [[nodiscard]] DType type() const { return header_.type; }
  [[nodiscard]] int rank() const { return header_.rank; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] jit::Extents shape() const { return {words(), header_.rank}; }
  /// Its attributes as the tape has them.
  [[nodiscard]] jit::Extents attribute_words() const {
    return {words() + header_.rank, header_.attributes};
  }
  /// Only for a node that was made pending.
  [[nodiscard]] jit::Attributes attributes() const {
    return jit::decode(header_, attribute_words());
  }
  template <class T>
  [[nodiscard]] T as() const {
    return std::get<T>(attributes());
  }
  [[nodiscard]] std::int64_t size() const { return jit::element_count(shape()); }
  [[nodiscard]] std::int64_t element_bytes() const { return static_cast<int>(itemsize(type())); }
  [[nodiscard]] std::int64_t bytes() const { return size() * element_bytes(); }
  [[nodiscard]] bool is_view() const {
    return kind() == jit::NodeKind::view || kind() == jit::NodeKind::reshape;
  }

  /// Null while pending. Once set it never changes, so anyone may read it.
  [[nodiscard]] const Placement* placement() const {
    return placement_.load(std::memory_order_acquire);
  }

  /// See `Storage::guarded`. Only a node that was never pending can be.
  [[nodiscard]] bool is_guarded() const {
    return kind() == jit::NodeKind::input && placement()->storage->guarded;
  }

  // Only under the graph lock, and only while the node is pending.
  [[nodiscard]] std::span<Node* const> operands() const {
    return {reinterpret_cast<Node* const*>(attribute_words().data() + header_.attributes),
            header_.arity};
  }
  /// Makes the node evaluated, and lets go of its operands.
  void publish(std::unique_ptr<Placement> placement);
  /// How many evaluations have computed it without storing it.
  std::uint8_t passes : 7 = 0;
  /// Whether some thread is overwriting a buffer that it reads, to evaluate it.
  bool claimed : 1 = false;

  /// Whether it, or anything beneath it, has a check that is not known to have passed.
  [[nodiscard]] bool may_fail() const { return (marks_.load(std::memory_order_relaxed) & 1) != 0; }
  void note_sound() { marks_.fetch_and(0xfe, std::memory_order_relaxed); }
  /// Whether it checks indices, or is a library call that may refuse its operand.
  [[nodiscard]] bool checks() const;

  /// Counts, modulo 128, the captured handles on it that have been assigned, moved or destroyed. By
  /// that a prepared function knows that what it captured may have changed.
  [[nodiscard]] int supersessions() const { return marks_.load(std::memory_order_relaxed) >> 1; }
  void supersede() {
    if (references() > 1) marks_.fetch_add(2, std::memory_order_relaxed);
  }

 private:
  std::atomic<std::uint8_t> marks_ = 0;

 public:
  // Estimates, which go stale as other nodes are evaluated. They decide when to look closer.
  /// The longest chain of pending nodes that ends here.
  std::atomic<std::uint16_t> depth = 0;
  /// The bytes of the buffers beneath, some counted more than once.
  std::atomic<float> bytes_beneath = 0;

  /// Its place among the nodes that its thread has made. It wraps.
  [[nodiscard]] std::uint32_t serial() const { return serial_; }

 private:
  Node(Device& device, jit::RecordHeader header) : header_(header), device_(&device) {}
  static Node* allocate(Device& device, const NodeDescription& description);
  static void destroy(Node* node) noexcept;

  // A sole owner needs no atomic write: nobody else can reach the node to count it.
  bool drop_reference() {
    return references() == 1 || references_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
  /// Of a call or a sweep, which keeps it alive. Otherwise null.
  [[nodiscard]] const jit::Routine* routine() const;
  /// The same for a loop.
  [[nodiscard]] const jit::Subplan* subplan() const;
  [[nodiscard]] const std::int64_t* words() const {
    return reinterpret_cast<const std::int64_t*>(this + 1);
  }

  std::atomic<std::uint32_t> references_ = 1;
  std::uint32_t serial_ = 0;
  jit::RecordHeader header_;
  union {
    Device* device_;
    Node* next_dead_;
  };
  std::atomic<Placement*> placement_ = nullptr;
};

}  // namespace ingot::runtime
