// The tape: a graph flattened into integers. It is the key of the plan cache and all that the
// compiler sees of a program.
//
// It is written at every evaluation and read only when the cache misses, so writing is a few stores
// for each node. It holds no addresses and no scalar values: those are a plan's arguments.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <vector>

#include "jit/op.h"
#include "jit/shape.h"

namespace ingot::jit {

using NodeId = std::int32_t;

/// The kinds of node, each with its attributes.
enum class NodeKind : std::uint8_t {
  input,    ///< A slot, an offset from that slot's own, and a stride for each axis.
  scalar,   ///< Which of the tape's scalars.
  iota,     ///< 0, 1, 2 and so on.
  map,      ///< `op` on operands that broadcast.
  view,     ///< See `ViewAttributes`.
  reshape,  ///< The same elements in row-major order.
  copy,     ///< The same elements, in row-major order when stored.
};

/// A view reads its operand at `start`, plus `step(k)` along `axis(k)` for each count of its own
/// axis `k`. The attributes are a pair of axis and step for each axis, and then the starts.
struct ViewAttributes {
  Extents words;
  std::size_t rank;

  [[nodiscard]] std::int64_t axis(std::size_t k) const { return words[2 * k]; }
  /// 0 for an axis that repeats; `axis(k)` then means nothing.
  [[nodiscard]] std::int64_t step(std::size_t k) const { return words[2 * k + 1]; }
  [[nodiscard]] Extents starts() const { return words.subspan(2 * rank); }
};

/// The first word of a node's record. Its operands, extents and attributes follow.
struct RecordHeader {
  NodeKind kind;
  Op op;
  DType type;
  std::uint8_t rank;
  std::uint16_t arity;
  std::uint16_t attributes;
};

/// The records in order of dependence, then the results, then the number of results.
using Tape = std::vector<std::int64_t>;

}  // namespace ingot::jit
