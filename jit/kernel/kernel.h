// Kernel IR: typed SSA with structured regions.
//
// A launch runs the kernel once for each of its groups, and a group has `lanes` lanes: the elements
// of a SIMD vector on x86, the work-items of a work-group on a GPU. Every value is a scalar.
// Outside a lane loop all lanes compute the same values, and an effect happens once for the group.
//
// Types are bool, the integers, float32 and float64. Sizes are parameters, so one kernel serves
// many shapes.
//
// This finds the largest of `p0` integers. `with` starts a value that the loop carries, `yield`
// gives its next one, and `%1.0` is the loop's first result:
//
//   %1 = for %2 in 0 .. p0 on lanes with %3 = -2147483648:
//     %4: int32 = b0[%2]
//     %5: int32 = maximum %3, %4
//     yield %5
//   %6: int32 = %1.0
//   %7: int32 = maximum over lanes %6
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <string>
#include <vector>

#include "jit/support/op.h"
#include "jit/support/recycling.h"

namespace ingot::jit {

using ValueId = std::int32_t;
using RegionId = std::int32_t;

/// The type in which memory and arguments hold a value: a bool is a byte.
constexpr DType stored_type(DType type) { return type == bool_ ? uint8 : type; }

enum class Code : std::uint8_t {
  constant,   ///< `immediate` holds the bits, zero-extended.
  parameter,  ///< Parameter number `immediate`.
  group,      ///< The number of this group.
  apply,      ///< `op` on the operands.

  // Memory. The address is element `operands[0] + immediate` of `buffers[target]`, and is always
  // inside the buffer. A load's second operand, if any, is the effect that it must follow.
  load,
  store,  ///< Stores `operands[1]`.
  /// Combines the element with `operands[1]` by `op`. Lanes may collide, and groups too if the
  /// target has atomics.
  accumulate,
  fault,    ///< If `operands[0]`, leaves `operands[1]`, `operands[2]` (int64) in the fault buffer.
  address,  ///< That of the element itself, as an int64. Only a `product` takes one.
  product,  ///< Of two blocks of matrices. See "jit/kernel/block_product.h".
  barrier,  ///< Makes the scratch stores of `operands[0]` visible to every lane.

  // Control. `regions[target]` is the body. It takes the carried values as arguments and yields
  // their next values; `result` reads the last ones. A loop runs at least once, and its bounds are
  // the same in every lane. Effects may not lie under a condition that differs between lanes.
  loop,       ///< Counts from `operands[0]` up to `operands[1]`, and carries the other operands.
  lane_loop,  ///< The same, but lane `k` takes the counts `k`, `k + lanes` and so on from the
              ///< start.
  repeat,     ///< Carries its operands, and runs the body while the first of them is true.
  when,       ///< Carries its operands, and runs the body once if the first of them is true.
  argument,   ///< An argument of a region. In a loop the first is the counter.
  result,     ///< Carried value number `immediate` of `operands[0]`.

  // Across the lanes of a group.
  lane_reduce,  ///< `op` over all lanes, whose upper half is combined with the lower in turn.
  lane_scan,    ///< `op` over this lane and those before it. `operands[1]` is the identity.
  lane_last,    ///< The last lane's value.
  lane_before,  ///< The value of the lane before this one, or in the first lane `operands[1]`.
};

struct Instruction {
  Code code = Code::constant;
  Op op = Op::add;
  DType type = bool_;
  std::int32_t target = 0;
  std::int64_t immediate = 0;
  List<ValueId> operands = {};

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

struct Region {
  std::vector<ValueId> arguments;
  std::vector<ValueId> body;
  std::vector<ValueId> yields;
  /// For a lane loop: the count is a multiple of the lanes, so no lane is ever idle.
  bool whole = false;
  /// A hint for a lane loop: a count may run twice, and the `lanes` counts before its end are valid
  /// even if it starts after them. So its last step may go back, and need not be partial.
  bool repeatable = false;
  /// A hint for a lane loop with carried values or scratch: any lane may take any count, provided
  /// that it takes its counts in order, and the same ones whatever the addresses of the buffers.
  bool regroupable = false;
  /// For a lane loop on a GPU: if not 0, each lane takes this many consecutive counts at a time.
  int run = 0;
  /// For a loop of a lone work-item: if not 0, a carried sum or product of floats has this many
  /// totals. The counts go to them in turn, and at the end they are combined in halves.
  int totals = 0;
  /// A hint for a `when`: it seldom runs.
  bool rare = false;
  /// For a `repeat`: a user wrote it, so it may never end.
  bool open_ended = false;
};

enum class Access : std::uint8_t {
  read,     ///< Nothing writes it during the launch, but at the very element that was read.
  write,    ///< An output.
  stream,   ///< A fresh, aligned output, too large to be worth keeping in the cache.
  scratch,  ///< Private to a group, and not an argument of the launch.
  fault,    ///< Two int64: an index that was out of range, and a tag that is 0 until then.
};

struct BufferInfo {
  DType type = bool_;
  Access access = Access::read;
  std::int64_t scratch_size = 0;  ///< In elements.
};

/// A hint: how far ahead of contiguous reads to fetch into the cache.
struct Prefetch {
  int elements = 0;
  /// In steps of the loop around the lane loop.
  int rows = 0;
};

struct Kernel {
  int lanes = 1;
  DType index_type = int64;
  Prefetch prefetch = {};
  /// The launch's buffers, and after them the scratch buffers.
  std::vector<BufferInfo> buffers;
  std::vector<DType> parameters;
  /// Indexed by `ValueId`.
  std::vector<Instruction> values;
  /// The first is the kernel's body.
  std::vector<Region> regions;
  /// What the kernel computes, for people. It is no part of its identity.
  std::string summary;

  const Instruction& operator[](ValueId id) const { return values[id]; }
};

constexpr bool is_access(Code code) { return code >= Code::load && code <= Code::accumulate; }
constexpr bool has_region(Code code) { return code >= Code::loop && code <= Code::when; }
constexpr bool is_counted(Code code) { return code == Code::loop || code == Code::lane_loop; }

/// Where each buffer starts if all of a group's scratch is one piece, and last where that ends.
std::vector<std::int64_t> scratch_offsets(const Kernel& kernel);

/// Whether a back end translates `op` itself. `expand` rewrites the rest in terms of these.
bool is_primitive(Op op);

/// Whether `op` is one of the primitives that a math library supplies, such as `exp`.
bool is_library_function(Op op, DType type);

/// Bytes that are equal exactly when two kernels do the same: the key of the kernel cache.
std::string identity(const Kernel& kernel);

/// A name made from the identity, such as "ingot_3fa9c1d2".
std::string name_of(const Kernel& kernel);

std::string to_string(const Kernel& kernel);

/// Throws an `InternalError` that shows the kernel if it breaks a rule of scope or type.
void verify(const Kernel& kernel);

}  // namespace ingot::jit
