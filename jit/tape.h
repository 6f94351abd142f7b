// The tape: a graph flattened into integers. It is the key of the plan cache and all that the
// compiler sees of a program.
//
// It is written at every evaluation and read only when the cache misses, so writing is a few stores
// for each node. It holds no buffer's address and no scalar's value: those are a plan's arguments.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <numeric>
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
  concat,   ///< The axis.
  /// The axes, which keep extent 1; none is empty. `op` is `add`, `multiply`, `minimum` or
  /// `maximum`; or, over one axis and giving int64, `argmin` or `argmax`.
  reduce,
  /// The axis, and a block length or 0. An inclusive scan with `op`. With a block length it starts
  /// again in each block, from that block's element of a second operand.
  scan,
  /// An extent, and the number of its axis. Makes an int32 or int64 index count from the start, and
  /// fails the evaluation if it is out of range.
  check,
  /// Operands: a source, then indices that are in range and broadcast to the node's shape. See
  /// `ViewAttributes`.
  gather,
  /// Operands: a base, a value, then indices. It is the base, with each element of the value put
  /// (`positive`) or added (`add`) where a gather of the value's shape would read.
  scatter,
  /// A routine's address, and which of its outputs. The operands are its inputs, which broadcast,
  /// and then its tables.
  call,
  /// The same, then an axis and its length, which is at least 2. The routine runs along the axis,
  /// and each step's outputs are the next one's first inputs, which start from operands of extent 1
  /// there. If the node has extent 1 too, it is the last step's.
  sweep,
  /// A `Procedure` and its option, on operands that it reads whole. See "jit/library.h".
  library,
  /// A result that is written into an input's memory. Its operand is the value, and its attributes
  /// are those of a `destination`.
  assign,

  // Only for devices that run kernels.
  /// An input that the scatter into it may overwrite. After the strides come the slots whose
  /// memory may overlap it.
  destination,
  identity,  ///< The value that `op` leaves unchanged.
};

/// The op of an assignment to memory that holds nothing yet. That of any other is `positive`.
inline constexpr Op fresh_assignment = Op::select;

/// A view reads its operand at `starts`, plus `step(k)` along `axis(k)` for each count of its own
/// axis `k`. A gather adds each index operand along its `indexed_axes`. The attributes are a pair
/// of axis and step for each axis, then the starts, then the indexed axes.
struct ViewAttributes {
  Extents words;
  std::size_t rank;
  std::size_t indices = 0;

  [[nodiscard]] std::int64_t axis(std::size_t k) const { return words[2 * k]; }
  /// 0 for an axis that repeats; `axis(k)` then means nothing.
  [[nodiscard]] std::int64_t step(std::size_t k) const { return words[2 * k + 1]; }
  [[nodiscard]] Extents starts() const {
    return words.first(words.size() - indices).subspan(2 * rank);
  }
  [[nodiscard]] Extents indexed_axes() const { return words.last(indices); }

  /// Where a view lies in the memory of an operand that has these strides.
  [[nodiscard]] Strides strides_on(Extents strides) const {
    Strides own;
    for (std::size_t k = 0; k < rank; ++k)
      own.push_back(step(k) == 0 ? 0 : step(k) * strides[axis(k)]);
    return own;
  }
  [[nodiscard]] std::int64_t offset_on(Extents strides) const {
    return std::inner_product(strides.begin(), strides.end(), starts().begin(), std::int64_t{0});
  }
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
