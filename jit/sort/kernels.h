// The two kernels of a merge sort, for lanes that are work-items. See "jit/sort/sort.h".
#pragma once

#include <algorithm>
#include <cstdint>

#include "jit/kernel/builder.h"
#include "jit/support/shape.h"

namespace ingot::jit {

/// One launch. It turns each `span` elements of a row into a sorted run, of which it keeps the
/// first `kept`. A row's last run may be shorter.
struct SortRound {
  /// The kernel's buffers, as `BuiltKernel::buffers` numbers them.
  enum Buffer : std::uint8_t { keys_in, positions_in, keys_out, positions_out };

  DType type;
  /// Of addresses, and of the positions that pass between launches.
  DType index_type;
  bool descending;
  bool with_positions;

  int lanes;
  /// The elements of one lane. It is odd, so that neighbouring lanes use different banks of
  /// scratch.
  int items;

  /// The rows that it reads. Those that it writes have no gaps.
  std::int64_t rows;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t offset;

  /// If it merges, each half of a span is sorted already. If not, a span is the items of a power of
  /// two of the lanes.
  bool merges = false;
  std::int64_t span = 0;
  std::int64_t kept = 0;
  /// The first round reads the operand, and the last writes the result.
  bool is_first = true;

  [[nodiscard]] bool is_last() const { return span >= length; }
  [[nodiscard]] int tile() const { return lanes * items; }
  [[nodiscard]] std::int64_t written_length() const {
    return length / span * kept + std::min(length % span, kept);
  }
  [[nodiscard]] std::int64_t groups_per_row() const {
    return length / span * ceil_divide(kept, tile()) +
           ceil_divide(std::min(length % span, kept), tile());
  }
  [[nodiscard]] std::int64_t groups() const {
    return ceil_divide(rows, merges ? 1 : tile() / span) * groups_per_row();
  }
  /// The bytes of an element between launches.
  [[nodiscard]] int element_bytes() const {
    return bytes_of(type) + (with_positions ? bytes_of(index_type) : 0);
  }
  /// A lane may read past the tile, by less than its own share.
  [[nodiscard]] int scratch_cells() const { return tile() + items; }
};

BuiltKernel build_kernel(const SortRound& round);

}  // namespace ingot::jit
