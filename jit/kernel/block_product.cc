#include "jit/kernel/block_product.h"

#include <bit>

#include "jit/kernel/value.h"

namespace ingot::jit {

void add_product_instruction(RegionId region, const BlockProduct& product) {
  Builder& builder = *product.rows.builder;
  const auto address = [&](const Matrix& block) {
    return builder.address(block.buffer, block.start);
  };
  const auto or_zero = [&](Value x) { return x ? convert(x, int64) : like(product.rows, 0); };
  builder.product(
      region, product.type,
      {address(product.out), address(product.left), address(product.right),
       builder.address(product.spare, like(product.rows, 0)), product.rows, product.columns,
       product.terms, product.out.row_stride, product.left.row_stride, product.left.column_stride,
       product.right.row_stride, product.right.column_stride, convert(product.adds, int64),
       like(product.rows, product.rounds_products), or_zero(product.panel_stride),
       or_zero(product.is_upper_only)});
}

// A lane's rows and columns lie far apart, so that neighbouring lanes read neighbouring elements.
// Those past the edge of the block repeat its last.
void add_product_loops(RegionId region, const BlockProduct& product, int side, int lanes,
                       double terms) {
  Builder& builder = *product.rows.builder;
  const auto& [type, out, left, right, spare, rows, columns, count, adds, rounds, panels, upper] =
      product;
  const int across = side / lane_tile;
  const Value zero = like(rows, 0);
  builder.effect(region, Code::barrier, 0, {zero});
  const RegionId squares =
      builder.open(Code::lane_loop, region, {zero, like(zero, across * across)},
                   std::max(across * across / lanes, 1));
  const RegionId steps = builder.open(Code::loop, squares, {zero, count}, terms);
  const Value first_row = builder.counter(squares) >> std::countr_zero(unsigned(across));
  const Value first_column = builder.counter(squares) & (across - 1);
  const Value k = builder.counter(steps);

  for (int i = 0; i < side; i += across) {
    const Value row = apply(Op::minimum, first_row + i, rows - 1);
    const Value a =
        builder.load(left.buffer, left.start + row * left.row_stride + k * left.column_stride);
    for (int j = 0; j < side; j += across) {
      const Value column = apply(Op::minimum, first_column + j, columns - 1);
      const Value b = builder.load(
          right.buffer, right.start + column * right.column_stride + k * right.row_stride);
      const Value total = builder.carry(steps, like(a, 0));
      const Value sum =
          builder.yield(total, is_float(type) && !rounds ? fma(a, b, total) : total + a * b);
      const Value cell = out.start + (first_row + i) * out.row_stride + first_column;
      builder.effect(squares, Code::store, out.buffer,
                     {cell, select(adds, builder.load(out.buffer, cell, j), 0) + sum}, j);
    }
  }
}

}  // namespace ingot::jit
