// Matrix products, as tiles that each go to one serial call of BLAS.
#include <unistd.h>

#include <algorithm>

#include "backends/host/blas.h"
#include "backends/host/families.h"
#include "backends/host/thread_pool.h"

namespace ingot::host {
namespace {

/// A tile has at least this many multiplications, and this many rows or columns where it is cut.
constexpr double least_tile_work = 1 << 19;
/// Some tenths of a second, since a product can be interrupted only between tiles.
constexpr double most_tile_work = 0x1p34;
constexpr std::int64_t least_side = 64;

struct Tiling {
  std::int64_t rows;
  std::int64_t columns;
};

/// Each tile packs its operands again, so there are only enough for the machine's processors. They
/// do not depend on the threads in use, and so neither does the rounding.
Tiling choose_tiles(const jit::LibraryCall& call) {
  Tiling tile = {call.result.extent(-2), call.result.extent(-1)};
  const auto terms = static_cast<double>(call.operands[0].extent(-1));
  for (std::int64_t count = call.result.problems(2);; count *= 2) {
    const double work = static_cast<double>(tile.rows * tile.columns) * terms;
    if (count >= sysconf(_SC_NPROCESSORS_CONF) && work <= most_tile_work) break;
    std::int64_t& longer = tile.rows >= tile.columns ? tile.rows : tile.columns;
    if (longer < 2 * least_side || work < 2 * least_tile_work) break;
    longer = jit::ceil_divide(longer, 32) * 16;
  }
  return tile;
}

template <class T>
Body multiply(const jit::LibraryCall& call) {
  return [gemm = Fortran<T>("gemm"), tile = choose_tiles(call)](const Problems& problems) {
    const jit::Window& a = problems.call.operands[0];
    const jit::Window& b = problems.call.operands[1];
    const jit::BlasMatrix left = *as_blas_matrix(a);
    const jit::BlasMatrix right = *as_blas_matrix(b);
    const std::int64_t rows = a.extent(-2);
    const std::int64_t columns = b.extent(-1);
    const std::int64_t across = jit::ceil_divide(columns, tile.columns);
    const std::int64_t tiles = across * jit::ceil_divide(rows, tile.rows);
    const double work = static_cast<double>(tile.rows * tile.columns) * a.extent(-1) / 16;

    for_each_range(problems.count() * tiles, work, problems.threads,
                   [&](std::int64_t begin, std::int64_t end) {
                     const SerialBlas serial;
                     for (std::int64_t k = begin; k < end; ++k) {
                       const std::int64_t problem = k / tiles;
                       const std::int64_t row = k % tiles / across * tile.rows;
                       const std::int64_t column = k % across * tile.columns;
                       // Fortran sees each matrix transposed, and (A B)' = B' A'.
                       gemm(right.transposed ? 'T' : 'N', left.transposed ? 'T' : 'N',
                            static_cast<int>(std::min(tile.columns, columns - column)),
                            static_cast<int>(std::min(tile.rows, rows - row)),
                            static_cast<int>(a.extent(-1)), T{1},
                            problems.operand<T>(1, problem) + column * b.stride(-1), right.leading,
                            problems.operand<T>(0, problem) + row * a.stride(-2), left.leading,
                            T{0}, problems.result<T>() + (problem * rows + row) * columns + column,
                            static_cast<int>(columns));
                     }
                   });
  };
}

}  // namespace

Body multiplication(const jit::LibraryCall& call) {
  return for_inexact_type(call.result.type, [&]<class T>(T /*type*/) { return multiply<T>(call); });
}

}  // namespace ingot::host
