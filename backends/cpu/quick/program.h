// A kernel as a list of calls of precompiled loops, which runs with no compiler.
//
// Calling a loop costs as much as a few vectors do, so a lane loop takes a block of several hundred
// counts at each step, and each value is a register of that many elements. All the registers
// together stay in the first cache. What depends on a carried value still goes one vector of lanes
// at a time, so a sum has the order that it has in compiled code:
//
//   for %9 in 0 .. n on lanes, %8 = 0:        for each block of 0 .. n:
//     %10 = b0[%9]                              r0 = the address of b0[%9]
//     %11 = multiply %10, %10                   r1 = multiply r0, r0
//     yield add %8, %11                         for each vector v of the block: r2 = add r2, r1[v]
//
// A block of short rows takes several of those. Only its loads and stores then go row by row,
// and only if there are gaps between the rows.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/block_product.h"
#include "backends/cpu/quick/loops.h"
#include "backends/cpu/quick/moves.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu::quick {

/// An entry of a running program's table of addresses: that of a number, a register or a buffer.
using Place = std::int32_t;

/// Computes `count` lanes of a run of steps, given that table.
using Stitched = void (*)(std::byte* const* places, std::int64_t count);

struct Step {
  enum class Kind : std::uint8_t {
    scalar,  ///< `loop` on one element.
    vector,  ///< `loop` on the lanes in use.
    sum,     ///< Of two int64, as addresses are made.
    product,
    copy,       ///< `a` to `out`. It steps through `a` by `number`, which is 0 or 1.
    ramp_rows,  ///< `loop` for each row, from the number `a` in steps of `b`.
    window,     ///< Makes `out` the lanes of `a` from the number `b` on.

    // Memory. The first lane's element is `a + number` of `buffer`, and the others follow in steps
    // of `b`. In a block of rows, each starts `row_step` after the last.
    load_one,
    look_one,  ///< The same, but it makes `out` the memory itself.
    load,
    look,        ///< A load that makes `out` the memory itself, if that is dense.
    aim,         ///< Makes `out` that memory too, so that the next step writes there.
    look_aimed,  ///< A `look` that copies, if it has to, to where that has pointed `out`.
    address,     ///< Puts the address itself in the number `out`.
    store_one,
    store,            ///< Stores `c`, whose own step is `stride`.
    store_records,    ///< `loop`, to memory that `aim` has found.
    multiply_blocks,  ///< `blocks`, on the numbers from `a` on.
    accumulate_one,
    accumulate,
    // In these `a` has an element for each lane.
    gather,
    scatter,
    accumulate_at,
    fault,  ///< See `Code::fault`.

    // Control. The body is the `length` steps that follow, and `out` is the counter.
    loop,        ///< Counts from `a` up to `b`.
    blocks,      ///< The same, `number` counts at a time.
    row_blocks,  ///< The same, for as many rows of `c` counts as fill a block.
    vectors,     ///< Counts through the lanes in use, a kernel's lanes at a time.
    stitched,    ///< Calls the program's code from byte `number` on, in place of its body.
    when,        ///< Runs once if `a` is true in any lane. It steps through `a` by `number`.
    repeat,      ///< The same, for as long as that holds. It polls, as open-ended loops must.

    // See the codes of the same names.
    lane_last,
    lane_before,
  };

  Kind kind;
  std::uint8_t element_bytes = 0;
  std::uint8_t stride = 1;
  // Place 0 is a number that nothing writes, and stands for no place.
  Place out = 0;
  Place a = 0;
  Place b = 0;
  Place c = 0;
  Place buffer = 0;
  std::int32_t length = 0;
  std::int64_t number = 0;
  Loop loop = nullptr;
  const Moves* moves = nullptr;
  BlockFunction blocks = nullptr;
  Place row_step = 0;
  /// If it is an op on each lane: which, and the types of its last operand and of its result.
  std::optional<jit::Op> op = {};
  DType from = bool_;
  DType to = bool_;
  /// If it can be stitched: the bytes of its run's lanes, or 0 if it has only bools and takes any.
  std::optional<std::uint8_t> lane_bytes = {};
  /// Whether it takes part in carrying values through a whole block, as only stitched code can.
  bool carries = false;
  /// Whether its elements in memory are known to lie side by side.
  bool is_dense = false;

  [[nodiscard]] std::array<Place, 4> places() const { return {a, b, c, out}; }
  [[nodiscard]] std::span<const Step> body() const { return {this + 1, this + 1 + length}; }
  [[nodiscard]] bool is_control() const { return kind >= Kind::loop && kind <= Kind::repeat; }
  [[nodiscard]] bool writes_memory() const {
    return kind >= Kind::store_one && kind <= Kind::accumulate_at && kind != Kind::gather;
  }
};

/// Rows of up to so many counts share a block.
inline constexpr int short_row = 64;

struct Program {
  std::vector<Step> steps;
  int lanes = 1;
  /// How many lanes a register has.
  int block = 1;
  /// Whether its inputs are too large for the cache.
  bool prefetches = false;
  /// What a frame starts with. The first of these numbers is 0, and the parameters follow it.
  std::vector<std::uint64_t> numbers;
  /// Where in a frame each place starts out.
  std::vector<std::int32_t> homes;
  std::int32_t frame_bytes = 0;
  /// The places from 1 on are the launch's buffers, and then those in the scratch.
  int buffers = 0;
  std::vector<std::int64_t> scratch_offsets;
  int parameters = 0;
  Place group = 0;
  /// Null unless it has stitched steps.
  std::shared_ptr<std::uint8_t> code;
};

/// It is stitched if the instruction set, the compile mode and the system allow: see "stitch.h".
Program translate(const jit::Kernel& kernel, Isa isa);

/// Runs the groups from `begin` up to `end`, on the arguments that compiled code would take.
void run(const Program& program, const std::uint64_t* arguments, std::int64_t begin,
         std::int64_t end, void* scratch = nullptr);

}  // namespace ingot::cpu::quick
