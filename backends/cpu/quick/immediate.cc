#include "backends/cpu/quick/immediate.h"

#include "backends/cpu/block_product.h"
#include "jit/passes/contractions.h"

namespace ingot::cpu::quick {

bool Immediate::multiply(DType type, std::array<std::int64_t, 3> rows_columns_terms, Elements left,
                         Elements right, std::byte* out) {
  // A longer sum would go in blocks.
  constexpr std::int64_t longest = 64;
  constexpr std::int64_t vector = 16;
  const auto [rows, columns, terms] = rows_columns_terms;
  if (std::ranges::max(rows_columns_terms) > longest || right.strides[1] != 1 ||
      !jit::ProductSize{rows, columns, terms}.suits_tiles(type, functions_.target()))
    return false;
  Workspace workspace;
  const std::array<std::int64_t, 2> strides = {jit::ceil_divide(columns, vector) * vector, 1};
  const std::int64_t row_bytes = strides[0] * jit::bytes_of(type);
  std::byte* const totals = strides[0] == columns ? out : workspace.take(rows * row_bytes);
  const BlockProduct product = {.out = totals,
                                .left = left.first,
                                .right = right.first,
                                .spare = workspace.take(terms * row_bytes),
                                .rows = rows,
                                .columns = columns,
                                .terms = terms,
                                .out_row = strides[0],
                                .left_row = left.strides[0],
                                .left_term = left.strides[1],
                                .right_term = right.strides[0],
                                .right_column = 1,
                                .adds = 0,
                                .rounds_products = 0,
                                .right_panel = 0,
                                .is_upper_only = 0};
  block_function(type, functions_.isa())(&product);
  if (totals != out) move(type, std::array{rows, columns}, {out}, {totals, strides.data()});
  return true;
}

}  // namespace ingot::cpu::quick
