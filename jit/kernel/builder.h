// Builds kernel IR.
//
// There is no insertion point. A value goes in the outermost region that defines its operands and
// equal values are one value, so code is hoisted and shared by construction. `finish` puts what the
// effects need in order, and drops the rest.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/kernel/kernel.h"
#include "jit/support/size.h"
#include "jit/support/types.h"

namespace ingot::jit {

class Builder;

/// A value under construction. "jit/kernel/value.h" gives it operators.
struct Value {
  Builder* builder = nullptr;
  ValueId id = -1;

  [[nodiscard]] DType type() const;
  explicit operator bool() const { return builder != nullptr; }
};

using Values = List<Value>;

/// Where a kernel's parameter comes from at each launch.
struct Argument {
  int scalar = -1;  ///< One of the tape's scalars, -1 for `size`, or an edge of a strip.
  Size size = 0;
};

/// A kernel with what one launch of it needs.
struct BuiltKernel {
  Kernel kernel;
  std::vector<Argument> arguments;
  /// For each buffer argument, the number that `Builder::buffer` returned.
  std::vector<int> buffers;
  /// For each region, how often it runs each time its owner does.
  std::vector<double> trips;
};

class Builder {
 public:
  static constexpr RegionId root = 0;

  Builder(int lanes, DType index_type);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] DType index_type() const { return index_type_; }
  [[nodiscard]] const Instruction& operator[](Value value) const { return values_[value.id]; }

  Value bits(DType type, std::uint64_t bits);
  Value integer(DType type, std::int64_t value);
  Value number(DType type, double value);
  /// A value that is known now but reaches the kernel as a parameter, such as an extent.
  Value general(DType type, Size value);
  /// One of the tape's scalars.
  Value scalar(DType type, int number);
  Value group();

  /// A primitive op. Without `type`, it follows from the operands.
  Value apply(Op op, const Values& operands);
  Value apply(Op op, DType type, const Values& operands);

  int buffer(const BufferInfo& buffer);
  Value load(int buffer, Value address, std::int64_t displacement = 0, Value after = {});
  /// Adds a store, a fault or a barrier to the end of a region.
  void effect(RegionId region, Code code, int buffer, const Values& operands,
              std::int64_t displacement = 0);
  void accumulate(RegionId region, Op op, int buffer, const Values& operands,
                  std::int64_t displacement = 0);
  Value address(int buffer, Value element);
  /// Adds a `Code::product` to the end of a region.
  void product(RegionId region, DType type, const Values& operands);
  Value barrier(Value after);
  /// Any of the codes from `lane_reduce` on.
  Value across_lanes(Code code, Op op, const Values& operands);

  using Body = std::function<Values(const Values&)>;
  /// Runs `body` once if `carried[0]` is true, and returns the carried values as they then are.
  /// Only what `body` derives from its arguments is conditional, so carry all that it works on.
  Values when(const Values& carried, const Body& body);
  /// The same, for as long as `carried[0]` stays true.
  Values repeat(const Values& carried, const Body& body);

  /// Opens a region in `parent`. A counted loop's operands are its two bounds.
  RegionId open(Code code, RegionId parent, const Values& operands, double trips,
                bool whole = false);
  Value counter(RegionId loop);
  /// See `Region::open_ended`.
  void leave_open(RegionId loop) { regions_[loop].region.open_ended = true; }
  /// See `Region::repeatable`.
  void allow_repeats(RegionId loop) { regions_[loop].region.repeatable = true; }
  /// See `Region::regroupable`.
  void allow_regrouping(RegionId loop) { regions_[loop].region.regroupable = true; }
  /// See `Region::run`.
  void take_runs(RegionId loop, int run) { regions_[loop].region.run = run; }
  /// See `Region::totals`.
  void keep_totals(RegionId loop, int totals) { regions_[loop].region.totals = totals; }
  /// Adds a carried value to a region, and returns it as the body sees it.
  Value carry(RegionId region, Value initial);
  /// Gives a carried value its next value, and returns its last.
  Value yield(Value carried, Value next);
  /// The instruction that runs the region.
  Value owner(RegionId region);

  [[nodiscard]] RegionId region_of(Value value) const { return homes_[value.id]; }
  [[nodiscard]] RegionId parent(RegionId region) const { return regions_[region].parent; }
  [[nodiscard]] int depth(RegionId region) const { return regions_[region].depth; }
  [[nodiscard]] RegionId deeper(RegionId a, RegionId b) const {
    return depth(b) > depth(a) ? b : a;
  }
  /// Whether the region is a lane loop or lies in one.
  [[nodiscard]] bool in_lanes(RegionId region) const { return regions_[region].in_lanes; }

  /// General values past the first `most_parameters` parameters become constants.
  [[nodiscard]] BuiltKernel finish(int most_parameters) const;

 private:
  class Orderer;

  struct OpenRegion {
    Region region;  // Its body holds the effects alone.
    ValueId owner = -1;
    RegionId parent = root;
    int depth = 0;
    bool in_lanes = false;
    double trips = 1;
  };
  struct Hash {
    std::size_t operator()(const Instruction& value) const;
  };

  Value add(Instruction instruction, RegionId home);
  Value pure(Instruction instruction);
  void append(RegionId region, const Instruction& effect);
  Values conditional(Code code, const Values& carried, const Body& body, double trips);

  int lanes_;
  DType index_type_;
  std::vector<Instruction> values_;
  std::vector<RegionId> homes_;
  std::vector<OpenRegion> regions_;
  std::vector<BufferInfo> buffers_;
  Table<Instruction, ValueId, Hash> known_;
  Sizes generals_;
};

inline DType Value::type() const { return (*builder)[*this].type; }

}  // namespace ingot::jit
