// The product of two blocks of matrices, which is the inner step of a tiled kernel:
//
//   out[i, j] = (adds ? out[i, j] : 0) + the sum over k of left[i, k] * right[k, j]
//
// Each sum starts from zero and takes its terms in order, by fused multiply-adds. A target may have
// this as one instruction, `Code::product`. For the others it is written out as loops.
#pragma once

#include "jit/kernel/builder.h"

namespace ingot::jit {

/// A matrix in a buffer.
struct Matrix {
  int buffer = -1;
  Value start = {};
  Value row_stride = {};
  Value column_stride = {};
};

struct BlockProduct {
  /// float32, float64 or int32. With uint32, each element of a factor is a pair of int16, and their
  /// products are added up as int32.
  DType type;
  /// In scratch, with rows that are dense and end in room for a whole vector.
  Matrix out;
  Matrix left;
  /// One of its strides is 1.
  Matrix right;
  /// Scratch into which the instruction may copy `right`. It is the buffer of `right` itself if
  /// that lies as `out` does.
  int spare = -1;
  Value rows;
  Value columns;
  Value terms;
  Value adds;
  /// Whether to multiply and then add, with two roundings.
  bool rounds_products = false;
  /// Set if `right` lies in panels, each with `panel_bytes` of every row: how far apart they start.
  /// Its strides are then those within one, and it is read where it is.
  Value panel_stride = {};
  /// If it is set and true, only the totals on and above the block's diagonal need be computed.
  Value is_upper_only = {};
};

/// The bytes of a row that the instruction multiplies at a time, on vectors of this size.
constexpr int panel_bytes(int vector_bytes) { return vector_bytes * (vector_bytes == 64 ? 4 : 2); }
/// A factor with fewer panels is never packed ahead of its use.
inline constexpr int least_panels = 4;

/// The instruction's operands are the addresses of `out`, `left`, `right` and `spare`; the rows,
/// the columns and the terms; the row stride of `out`; the strides of `left` and of `right`;
/// `adds`; `rounds_products`; the stride of the panels, or 0; and `is_upper_only`.
inline constexpr int product_operands = 16;

void add_product_instruction(RegionId region, const BlockProduct& product);

/// Each lane keeps a square of totals of this side.
inline constexpr int lane_tile = 4;

/// `out` has room for `side` rows and columns, a power of two. The factors are in scratch too.
void add_product_loops(RegionId region, const BlockProduct& product, int side, int lanes,
                       double terms);

}  // namespace ingot::jit
