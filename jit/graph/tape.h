// The tape is a graph flattened into integers. It is the key of the plan cache, and all that the
// compiler sees of a program.
//
// It is written at every evaluation and read only when the cache misses, so writing is a few stores
// for each node. It holds no buffer's address and no scalar's value: those are a plan's arguments.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <vector>

#include "jit/graph/node_kinds.h"
#include "jit/support/op.h"
#include "jit/support/shape.h"

namespace ingot::jit {

using NodeId = std::int32_t;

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

// Attributes as words, which is how tapes and live nodes hold them.

[[nodiscard]] int word_count(const Attributes& attributes);
/// Returns the end of what it wrote.
std::int64_t* encode(const Attributes& attributes, std::int64_t* out);
void append(Tape& tape, const Attributes& attributes);
[[nodiscard]] Attributes decode(const RecordHeader& header, Extents words);
[[nodiscard]] AttributesOf<Size> decode(const RecordHeader& header, std::span<const Size> words);
/// Adds words to a key that are equal only for equal attributes.
void append_keys(List<std::int64_t>& key, const AttributesOf<Size>& attributes);

/// What the tapes of one graph have in common, whatever its sizes.
struct Outline {
  /// The tape without its sizes. Extents, strides and steps of 0 and 1 stay, since they change what
  /// a graph means.
  Tape key;
  /// Where on the tape the others are.
  std::vector<std::int32_t> sizes;
};

[[nodiscard]] Outline outline_of(const Tape& tape);

/// The same as `append` for an input's `MemoryAttributes`, which every evaluation writes.
inline void append_input(Tape& tape, int slot, std::int64_t offset, Extents strides) {
  tape.push_back(slot);
  tape.push_back(offset);
  for (const std::int64_t stride : strides) tape.push_back(stride);
}

// The same for `decode`: the slot and the offset, and the strides.
inline std::pair<std::int64_t, std::int64_t> input_position(Extents words) {
  return {words[0], words[1]};
}
inline Extents input_strides(const RecordHeader& header, Extents words) {
  return words.subspan(2, header.rank);
}

}  // namespace ingot::jit
