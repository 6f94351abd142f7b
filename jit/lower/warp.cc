#include "jit/lower/warp.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <functional>

#include "jit/schedule/work_items.h"

namespace ingot::jit {
namespace {

using Lanes = std::array<std::int64_t, warp>;
using Active = std::bitset<warp>;

/// The operations that addresses are made of. Any other keeps its last operand.
std::int64_t compute(Op op, std::int64_t a, std::int64_t b) {
  const auto left = static_cast<std::uint64_t>(a);
  switch (op) {
    case Op::add: return static_cast<std::int64_t>(left + b);
    case Op::subtract: return static_cast<std::int64_t>(left - b);
    case Op::multiply: return static_cast<std::int64_t>(left * b);
    case Op::quotient: return b > 0 ? a / b : 0;
    case Op::modulo: return b > 0 ? a % b : 0;
    case Op::minimum: return std::min(a, b);
    case Op::maximum: return std::max(a, b);
    case Op::shift_left: return static_cast<std::int64_t>(left << (b & 63));
    case Op::shift_right: return a >> (b & 63);
    case Op::bitwise_and: return a & b;
    case Op::bitwise_or: return a | b;
    case Op::bitwise_xor: return a ^ b;
    default: return b;
  }
}

class Follower {
 public:
  /// It takes up to `steps` steps of each loop, and shows `observe` each access.
  using Observe = std::function<void(ValueId, WarpAccess)>;
  Follower(const Kernel& kernel, std::span<const Argument> arguments, int steps, Observe observe)
      : kernel_(kernel),
        arguments_(arguments),
        steps_(steps),
        observe_(std::move(observe)),
        values_(kernel.values.size()) {}

  void follow(int first_item) {
    first_item_ = first_item;
    visit(kernel_.regions[0], Active().set());
  }

 private:
  [[nodiscard]] std::int64_t in_lane(const Instruction& value, int lane) const {
    const auto operand = [&](ValueId id) { return values_[id][lane]; };
    switch (value.code) {
      case Code::constant:
        return is_signed(value.type) ? sign_extended(value.immediate, value.type) : value.immediate;
      case Code::parameter: return arguments_[value.immediate].size.value();
      case Code::group: return (first_item_ + lane) / kernel_.lanes;
      case Code::apply:
        return compute(value.op, operand(value.operands[0]), operand(value.operands.back()));
      case Code::load: return compute(Op::multiply, operand(value.operands[0]), 7919) & 0xffff;
      default: return 0;
    }
  }

  /// Sets a loop's counter, and returns the lanes that take the step.
  Active count(const Instruction& loop, int step) {
    Lanes& counter = values_[kernel_.regions[loop.target].arguments[0]];
    Active active;
    for (int lane = 0; lane < warp; ++lane) {
      const int own = loop.code == Code::lane_loop
                          ? step * kernel_.lanes + (first_item_ + lane) % kernel_.lanes
                          : step;
      counter[lane] = compute(Op::add, values_[loop.operands[0]][lane], own);
      active[lane] = counter[lane] < values_[loop.operands[1]][lane];
    }
    return active;
  }

  void enter(const Instruction& control, Active active) {
    const Region& region = kernel_.regions[control.target];
    for (int k = 1; k <= std::ssize(region.yields); ++k)
      values_[region.arguments.end()[-k]] = values_[control.operands.end()[-k]];
    if (!is_counted(control.code)) return visit(region, active);
    // Every region is entered, even one that is meant for other groups and has no step for this.
    visit(region, (active & count(control, 0)).set(0));
    for (int step = 1; step < steps_ && (active &= count(control, step)).any(); ++step)
      visit(region, active);
  }

  void record(ValueId id, Active active) {
    const Instruction& access = kernel_[id];
    const BufferInfo& buffer = kernel_.buffers[access.target];
    // Each group has scratch of its own.
    const int lanes = buffer.access == Access::scratch ? std::min(kernel_.lanes, warp) : warp;
    WarpAccess touched;
    for (int lane = 0; lane < lanes; ++lane) {
      const std::int64_t element =
          compute(Op::add, values_[access.operands[0]][lane], access.immediate);
      if (active[lane])
        touched.offsets.push_back(compute(Op::multiply, element, bytes_of(buffer.type)));
    }
    observe_(id, std::move(touched));
  }

  void visit(const Region& region, Active active) {
    for (const ValueId id : region.body) {
      const Instruction& value = kernel_[id];
      for (int lane = 0; lane < warp; ++lane) values_[id][lane] = in_lane(value, lane);
      if (has_region(value.code)) enter(value, active);
      if (value.code >= Code::load && value.code <= Code::accumulate) record(id, active);
    }
  }

  const Kernel& kernel_;
  std::span<const Argument> arguments_;
  int steps_;
  Observe observe_;
  int first_item_ = 0;
  std::vector<Lanes> values_;
};

/// Marks the values of a region that depend on data, and the accesses whose addresses do or that
/// only some groups make, such as those of a border.
void mark_irregular(const Kernel& kernel, const Region& region, bool is_border,
                    std::vector<bool>& of_data, std::vector<bool>& irregular) {
  for (const ValueId id : region.body) {
    const Instruction& value = kernel[id];
    of_data[id] = value.code == Code::load || value.code >= Code::result ||
                  std::ranges::any_of(value.operands, [&](ValueId x) { return of_data[x]; });
    irregular[id] = is_border || (!value.operands.empty() && of_data[value.operands[0]]);
    if (!has_region(value.code)) continue;
    const Region& inner = kernel.regions[value.target];
    for (std::size_t k = 0; k < inner.arguments.size(); ++k) {
      const bool is_counter = k == 0 && is_counted(value.code);
      of_data[inner.arguments[k]] =
          is_counter ? irregular[id] && !is_border : of_data[id] || value.code != Code::when;
    }
    mark_irregular(kernel, inner, is_border, of_data, irregular);
    is_border |= value.code == Code::when && &region == kernel.regions.data();
  }
}

/// The numbers of the aligned pieces, each once.
std::vector<std::uint64_t> distinct(const std::vector<std::int64_t>& offsets, int bytes) {
  std::vector<std::uint64_t> pieces(offsets.begin(), offsets.end());
  for (std::uint64_t& piece : pieces) piece /= bytes;
  std::ranges::sort(pieces);
  pieces.erase(std::ranges::unique(pieces).begin(), pieces.end());
  return pieces;
}

}  // namespace

int WarpAccess::pieces(int bytes) const {
  return static_cast<int>(distinct(offsets, bytes).size());
}

int WarpAccess::bank_turns() const {
  std::array<int, warp> banks = {};
  for (const std::uint64_t word : distinct(offsets, 4)) ++banks[word % warp];
  return std::ranges::max(banks);
}

std::map<ValueId, WarpAccess> follow_warp(const Kernel& kernel,
                                          std::span<const Argument> arguments) {
  std::map<ValueId, WarpAccess> accesses;
  Follower(kernel, arguments, 1, [&](ValueId id, WarpAccess touched) {
    accesses[id] = std::move(touched);
  }).follow(0);
  return accesses;
}

std::string describe_accesses(const Kernel& kernel, std::span<const Argument> arguments) {
  constexpr int steps = 16;
  std::vector<bool> of_data(kernel.values.size());
  std::vector<bool> irregular(kernel.values.size());
  mark_irregular(kernel, kernel.regions[0], false, of_data, irregular);

  int lines = 0;
  int turns = 0;
  std::map<int, WarpAccess> in_all;
  Follower follower(kernel, arguments, steps, [&](ValueId id, const WarpAccess& touched) {
    if (irregular[id]) return;
    const BufferInfo& buffer = kernel.buffers[kernel[id].target];
    if (buffer.access == Access::scratch) {
      turns = std::max(turns, touched.bank_turns());
      return;
    }
    lines = std::max(lines, touched.pieces(line_bytes));
    std::ranges::copy(touched.offsets, std::back_inserter(in_all[kernel[id].target].offsets));
  });
  for (int first = 0; first < kernel.lanes; first += warp) follower.follow(first);

  std::int64_t used = 0;
  std::int64_t moved = 0;
  for (const auto& [buffer, touched] : in_all) {
    used += std::int64_t{touched.pieces(1)} * bytes_of(kernel.buffers[buffer].type);
    moved += std::int64_t{touched.pieces(sector_bytes)} * sector_bytes;
  }
  const auto plural = [](int count) { return count == 1 ? "" : "s"; };
  return fmt::format(
      "a warp touches up to {} line{} at once{}, and a group moves {} bytes to use {}", lines,
      plural(lines),
      turns > 0 ? fmt::format(" and scratch in {} turn{}", turns, plural(turns)) : "", moved, used);
}

}  // namespace ingot::jit
