// The x86 form of `Code::product`. Compiled code and the quick path both call these functions, so a
// product runs at full speed before any kernel has been compiled, and has the same bits after.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <string>

#include "backends/cpu/isa.h"

namespace ingot::cpu {

/// The operands of the instruction, in its order. "jit/kernel/block_product.h" explains them.
struct BlockProduct {
  void* out;
  const void* left;
  const void* right;
  void* spare;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t terms;
  std::int64_t out_row;
  std::int64_t left_row;
  std::int64_t left_term;
  std::int64_t right_term;
  std::int64_t right_column;
  std::int64_t adds;
  std::int64_t rounds_products;
  std::int64_t right_panel;
  std::int64_t is_upper_only;
};

/// It takes the bytes of a `BlockProduct`.
using BlockFunction = void (*)(const void* operands);

inline constexpr DType block_product_types[] = {float32, float64, int32, uint32};

BlockFunction block_function(DType type, Isa isa);
/// The name by which a kernel calls it.
std::string block_symbol(DType type, Isa isa);

}  // namespace ingot::cpu
