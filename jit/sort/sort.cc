#include "jit/sort/sort.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "jit/sort/kernels.h"
#include "jit/support/fail.h"

namespace ingot::jit {
namespace {

/// A lane's share is one more than a power of two, so that rows of such lengths need little
/// padding. Keys of 8 bytes take twice the registers, so a lane has half as many.
constexpr int fewest_items = 3;
constexpr int most_items = 17;
/// Sorting in tiles again beats merging if it leaves no more than this fraction of the elements.
constexpr int least_shrinkage = 8;

/// A round over the operand, with the largest tile that the target has room for.
SortRound first_round(const LibraryCall& call, const Target& target) {
  const Window& operand = call.operands[0];
  const std::int64_t rows = operand.problems(1);
  const std::int64_t length = operand.extent(-1);
  const std::int64_t stride = rows > 1 ? operand.offset_of(1, 1) - operand.offset : 0;
  const std::int64_t reach = std::abs(operand.offset) + rows * std::max(std::abs(stride), length);
  SortRound round = {.type = operand.type,
                     .index_type = reach < (1 << 30) && !target.is_simd() ? int32 : int64,
                     .descending = call.option,
                     .with_positions = call.procedure == Procedure::argsort,
                     .lanes = std::max(target.group_size, 1),
                     .items = bytes_of(operand.type) > 4 ? most_items / 2 + 1 : most_items,
                     .rows = rows,
                     .length = length,
                     .stride = stride,
                     .offset = operand.offset};
  while (std::int64_t{round.scratch_cells()} * round.element_bytes() > target.scratch_bytes) {
    if (round.items == fewest_items) round.lanes /= 2;
    round.items = std::max(round.items / 2 + 1, fewest_items);
    ensure(round.lanes > 0, "a target with no library for sorts to have scratch");
  }
  return round;
}

/// Gives each row as few lanes as will hold it. Those lanes get fewer items where one of them still
/// holds a row, or one group all the rows.
void divide_into_tiles(SortRound& round) {
  const auto lanes_for_row = [&](int items) {
    return power_of_two_above(ceil_divide(round.length, items));
  };
  while (round.items > fewest_items) {
    const int fewer = round.items / 2 + 1;
    if (round.length > fewer && round.rows * lanes_for_row(fewer) > round.lanes) break;
    round.items = fewer;
  }
  round.span = std::min<std::int64_t>(lanes_for_row(round.items), round.lanes) * round.items;
}

}  // namespace

std::vector<SortRound> sort_rounds(const LibraryCall& call, const Target& target) {
  const std::int64_t wanted = call.result.extent(-1);
  std::vector<SortRound> rounds;
  for (SortRound round = first_round(call, target);;) {
    if (!round.merges) divide_into_tiles(round);
    round.kept = std::min(round.span, wanted);
    rounds.push_back(round);
    if (round.is_last()) return rounds;
    round.stride = round.length = round.written_length();
    round.offset = 0;
    round.is_first = false;
    round.merges = wanted * least_shrinkage > round.tile();
    round.span = 2 * round.kept;
  }
}

std::size_t turn_of(std::size_t round, std::size_t rounds) { return (rounds - 1 - round) % 2 * 2; }

bool is_generated_sort(const GraphNode& node, const Target& target) {
  return node.kind == NodeKind::library && is_sorting(node.procedure()) &&
         target.library_for(node.procedure()).empty();
}

std::vector<std::int64_t> sort_workspace(const LibraryCall& call, const Target& target) {
  const std::vector<SortRound> rounds = sort_rounds(call, target);
  std::vector<std::int64_t> bytes(4);
  // Rows never grow, so the first two rounds write the most.
  for (std::size_t k = 0; k < 2 && !rounds[k].is_last(); ++k) {
    const SortRound& round = rounds[k];
    const std::int64_t elements = round.rows * round.written_length();
    const std::size_t turn = turn_of(k, rounds.size());
    bytes[turn] = elements * bytes_of(round.type);
    bytes[turn + 1] = elements * round.element_bytes() - bytes[turn];
  }
  // The result stands in for one buffer of the first pair, if it is large enough.
  std::int64_t& own = bytes[rounds[0].with_positions ? 1 : 0];
  if (own <= element_count(call.result.shape) * bytes_of(call.result.type)) own = 0;
  return bytes;
}

}  // namespace ingot::jit
