#include "jit/sort.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "jit/fail.h"
#include "jit/sort_kernels.h"

namespace ingot::jit {
namespace {

/// A lane's share is one more than a power of two, so that rows of such lengths need little
/// padding. Keys of 8 bytes take twice the registers, so a lane has half as many.
constexpr int fewest_items = 3;
constexpr int most_items = 17;
/// Sorting in tiles again beats merging if it leaves no more than this fraction of the elements.
constexpr int least_shrinkage = 8;
/// Roughly the instructions of a pass, for each element.
constexpr int element_work = 40;

/// A pass over the operand, with the largest tile that the target has room for.
SortPass first_pass(const LibraryCall& call, const Target& target) {
  const Window& operand = call.operands[0];
  const std::int64_t rows = operand.problems(1);
  const std::int64_t length = operand.extent(-1);
  const std::int64_t stride = rows > 1 ? operand.offset_of(1, 1) - operand.offset : 0;
  const std::int64_t reach = std::abs(operand.offset) + rows * std::max(std::abs(stride), length);
  SortPass pass = {.type = operand.type,
                   .index_type = reach < (1 << 30) ? int32 : int64,
                   .descending = call.option,
                   .with_positions = call.procedure == Procedure::argsort,
                   .lanes = target.group_size,
                   .items = bytes_of(operand.type) > 4 ? most_items / 2 + 1 : most_items,
                   .rows = rows,
                   .length = length,
                   .stride = stride,
                   .offset = operand.offset};
  while (std::int64_t{pass.scratch_cells()} * pass.element_bytes() > target.scratch_bytes) {
    if (pass.items == fewest_items) pass.lanes /= 2;
    pass.items = std::max(pass.items / 2 + 1, fewest_items);
    ensure(pass.lanes > 0, "a target with no library for sorts to have scratch");
  }
  return pass;
}

/// Gives each row as few lanes as will hold it. Those lanes get fewer items where one of them still
/// holds a row, or one group all the rows.
void divide_into_tiles(SortPass& pass) {
  const auto lanes_for_row = [&](int items) {
    return static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(ceil_divide(pass.length, items))));
  };
  while (pass.items > fewest_items) {
    const int fewer = pass.items / 2 + 1;
    if (pass.length > fewer && pass.rows * lanes_for_row(fewer) > pass.lanes) break;
    pass.items = fewer;
  }
  pass.span = std::min<std::int64_t>(lanes_for_row(pass.items), pass.lanes) * pass.items;
}

std::vector<SortPass> passes_of(const LibraryCall& call, const Target& target) {
  const std::int64_t wanted = call.result.extent(-1);
  std::vector<SortPass> passes;
  for (SortPass pass = first_pass(call, target);;) {
    if (!pass.merges) divide_into_tiles(pass);
    pass.kept = std::min(pass.span, wanted);
    passes.push_back(pass);
    if (pass.is_last()) return passes;
    pass.stride = pass.length = pass.written_length();
    pass.offset = 0;
    pass.is_first = false;
    pass.merges = wanted * least_shrinkage > pass.tile();
    pass.span = 2 * pass.kept;
  }
}

/// The passes write to two pairs of buffers in turn, each for keys and for positions, and the last
/// pass has the first pair's turn. This is where a pass's pair starts in the workspace.
std::size_t turn_of(std::size_t pass, std::size_t passes) { return (passes - 1 - pass) % 2 * 2; }

}  // namespace

bool is_generated_sort(const GraphNode& node, const Target& target) {
  return node.kind == NodeKind::library && is_sorting(node.procedure()) &&
         target.library_for(node.procedure()).empty();
}

std::vector<std::int64_t> sort_workspace(const LibraryCall& call, const Target& target) {
  const std::vector<SortPass> passes = passes_of(call, target);
  std::vector<std::int64_t> bytes(4);
  // Rows never grow, so the first two passes write the most.
  for (std::size_t k = 0; k < 2 && !passes[k].is_last(); ++k) {
    const SortPass& pass = passes[k];
    const std::int64_t elements = pass.rows * pass.written_length();
    const std::size_t turn = turn_of(k, passes.size());
    bytes[turn] = elements * bytes_of(pass.type);
    bytes[turn + 1] = elements * pass.element_bytes() - bytes[turn];
  }
  // The result stands in for one buffer of the first pair, if it is large enough.
  std::int64_t& own = bytes[passes[0].with_positions ? 1 : 0];
  if (own <= element_count(call.result.shape) * bytes_of(call.result.type)) own = 0;
  return bytes;
}

void generate_sort(std::vector<Launch>& launches, std::span<const int> workspace,
                   const Target& target) {
  const Launch whole = std::move(launches.back());
  launches.pop_back();
  const std::vector<SortPass> passes = passes_of(*whole.call, target);
  std::array<int, 4> slots = {whole.slots[0]};
  for (std::size_t number = 0; const SortPass& pass : passes) {
    const std::size_t turn = turn_of(number++, passes.size());
    for (int k = 0; k < 2; ++k) {
      const int slot = workspace[turn + k];
      slots[SortPass::keys_out + k] = pass.is_last() || slot < 0 ? whole.slots[1] : slot;
    }
    BuiltKernel built = build_kernel(pass);
    verify(built.kernel);
    Launch launch;
    launch.kernel = std::move(built.kernel);
    launch.kernel.summary = fmt::format("{}, {} into runs of {}", whole.kernel.summary,
                                        pass.merges ? "merging pairs" : "sorting tiles",
                                        std::min(pass.kept, pass.length));
    for (const int buffer : built.buffers) launch.slots.push_back(slots[buffer]);
    launch.arguments = std::move(built.arguments);
    launch.groups = pass.groups();
    launch.work = pass.rows * pass.length * element_work;
    launch.bytes_read = pass.is_first ? whole.bytes_read : launches.back().bytes_written;
    launch.bytes_written = pass.is_last()
                               ? whole.bytes_written
                               : pass.rows * pass.written_length() * pass.element_bytes();
    launches.push_back(std::move(launch));
    slots = {slots[SortPass::keys_out], slots[SortPass::positions_out]};
  }
  launches.back().stored = whole.stored;
}

}  // namespace ingot::jit
