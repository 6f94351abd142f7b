#include "jit/schedule/tiles.h"

#include <algorithm>
#include <cmath>

#include "jit/kernel/block_product.h"

namespace ingot::jit {
namespace {

constexpr std::int64_t block_terms = 256;
/// Rows come in multiples of what the registers hold.
constexpr std::int64_t row_unit = 6;
/// The side of a square tile is a multiple of that, and of a few lanes.
constexpr std::int64_t square_unit = 12;
/// The totals of a tile share the second cache with a block of the right factor.
constexpr std::int64_t tile_bytes = 528 << 10;
constexpr std::int64_t least_rows = 96;
/// Whole rows are passed over several times, so they should stay there.
constexpr std::int64_t whole_row_bytes = 768 << 10;
/// With fewer rows, copying the right factor would take as long as multiplying by it.
constexpr std::int64_t least_whole_rows = 24;

/// With so few, the time goes to the right factor. Its next block is fetched beside the one in use,
/// and a processor without AVX-512 has a second cache too small for two of the widest.
constexpr std::int64_t few_rows = 48;

/// Divides an extent into about so many equal parts, each a multiple of the unit.
std::int64_t part_of(std::int64_t extent, std::int64_t parts, std::int64_t unit) {
  return ceil_divide(ceil_divide(extent, parts), unit) * unit;
}

Tiles for_work_items(const Target& target, int element_bytes) {
  constexpr std::int64_t terms = 16;
  const std::int64_t side = 64 * (64 + 3 * terms) * element_bytes <= target.scratch_bytes ? 64 : 32;
  return {side, side, side, side, terms};
}

Tiles largest_tiles(const Fused& fused, const Tiling& tiling) {
  const bool is_wide = bytes_of(fused.graph[tiling.products[0].node].type) > 4;
  const bool waits_on_copies = tiling.rows.value() <= few_rows && fused.target.vector_bytes < 64;
  const std::int64_t columns =
      tiling.has_whole_rows() ? widest_tile : widest_tile >> (is_wide + waits_on_copies);
  std::int64_t row_bytes = 0;
  std::int64_t whole_row = 0;
  for (const TiledProduct& product : tiling.products) {
    const int size = bytes_of(fused.graph[product.node].type);
    row_bytes += columns * size;
    if (product.packs_whole_rows) whole_row += power_of_two_above(product.terms) * size;
    if (!product.inner_columns.is(0)) whole_row += power_of_two_above(product.inner_columns) * size;
  }
  std::int64_t rows = std::max(tile_bytes / row_bytes, least_rows);
  if (whole_row > 0) rows = std::min(rows, std::max(whole_row_bytes / whole_row, least_whole_rows));
  return {0, 0, rows / row_unit * row_unit, columns, block_terms};
}

// Each tile reads its rows and its columns again, and copies the columns, so few tiles are best.
// But the processors should also finish together.
Tiles for_processor(const Fused& fused, const Tiling& tiling) {
  Tiles best = largest_tiles(fused, tiling);
  const GraphNode& first = fused.graph[tiling.products[0].node];
  const std::int64_t lanes = fused.target.vector_bytes / bytes_of(first.type);
  const std::int64_t rows = tiling.rows.value();
  const std::int64_t columns = tiling.columns.value();
  const std::int64_t processors = fused.target.processors;
  if (first.as<ContractionAttributes>().is_symmetric) {
    // About half of the tiles have work, and each processor should get a few of those.
    const auto across = static_cast<std::int64_t>(std::ceil(std::sqrt(4.0 * processors)));
    const std::int64_t most =
        std::min(best.most_rows, best.most_columns) / square_unit * square_unit;
    const std::int64_t side = part_of(rows, std::max(across, ceil_divide(rows, most)), square_unit);
    best.rows = best.columns = std::min(std::max(side, least_rows), most);
    return best;
  }

  // In the time of a multiply-add of one vector.
  constexpr double row_cost = 1.5;
  constexpr double column_cost = 16;
  const bool is_small = tiling.batches.estimate() * tiling.rows.estimate() *
                            tiling.columns.estimate() * tiling.products[0].terms.estimate() <
                        static_cast<double>(2 * fused.target.grain * lanes);
  const std::int64_t choices = is_small ? 1 : std::min<std::int64_t>(2 * processors, 64);
  // Weights that have been packed are read where they are only by tiles of whole panels.
  const std::int64_t panel = panel_bytes(fused.target.vector_bytes) / bytes_of(first.type);
  const std::int64_t unit = columns % panel == 0 && columns >= least_panels * panel ? panel : lanes;
  double least = HUGE_VAL;
  for (std::int64_t down = 0; down < choices; ++down) {
    for (std::int64_t across = 0; across < (tiling.has_whole_rows() ? 1 : choices); ++across) {
      const std::int64_t height = part_of(rows, ceil_divide(rows, best.most_rows) + down, row_unit);
      const std::int64_t width =
          part_of(columns, ceil_divide(columns, best.most_columns) + across, unit);
      const std::int64_t count =
          tiling.batches.value() * ceil_divide(rows, height) * ceil_divide(columns, width);
      const auto [h, w] =
          std::pair(static_cast<double>(height), static_cast<double>(ceil_divide(width, lanes)));
      const double time = static_cast<double>(is_small ? count : ceil_divide(count, processors)) *
                          (h * w + h * row_cost + w * column_cost);
      if (time < least) std::tie(least, best.rows, best.columns) = std::tuple(time, height, width);
    }
  }
  if (tiling.has_whole_rows() && !tiling.columns.is_constant()) best.columns = widest_tile;
  return best;
}

}  // namespace

Tiles choose_tiles(const Fused& fused, const Cluster& cluster) {
  const Tiling& tiling = *cluster.tiling;
  Tiles tiles =
      fused.target.block_products
          ? for_processor(fused, tiling)
          : for_work_items(fused.target, bytes_of(fused.graph[tiling.products[0].node].type));
  tiles.groups = tiling.batches * ceil_divide(tiling.rows, tiles.rows) *
                 ceil_divide(tiling.columns, tiles.columns);
  return tiles;
}

}  // namespace ingot::jit
