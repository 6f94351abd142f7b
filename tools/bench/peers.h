// The benchmark's formulas as a C++ programmer would write them without Ingot.
#pragma once

#include <cstdint>
#include <span>

namespace ingot::bench {

enum class Formula { select, polynomial, chain, math, transpose, broadcast };

/// Row-major matrices of one shape. `broadcast` reads `b` as one row and `c` as one column. Unlike
/// Ingot, the peers are handed the memory for their result.
struct Operands {
  std::int64_t rows;
  std::int64_t columns;
  const float* a;
  const float* b;
  const float* c;
  float* out;
};

void run_loop(Formula formula, const Operands& operands);
void run_eigen(Formula formula, const Operands& operands);
void run_xtensor(Formula formula, const Operands& operands);
void run_openmp(Formula formula, const Operands& operands, int threads);

enum class Iteration { escape, newton };

/// Calls a function of "loops.h" for each point of a grid, whose rows the threads share.
void run_openmp(Iteration iteration, std::span<const float> xs, std::span<const float> ys,
                int limit, int* out, int threads);

/// Puts OpenMP's threads to sleep, which would otherwise spin into the next measurement.
void rest_openmp();

}  // namespace ingot::bench
