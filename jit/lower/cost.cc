#include "jit/lower/cost.h"

#include <algorithm>
#include <cmath>

#include "jit/kernel/lanes.h"
#include "jit/lower/warp.h"
#include "jit/schedule/work_items.h"

namespace ingot::jit {
namespace {

bool is_nearly_dense(const LaneForm& address) {
  return address.step && std::abs(*address.step) <= 4;
}

class Estimate {
 public:
  Estimate(const BuiltKernel& built, const Target& target)
      : built_(built), kernel_(built.kernel), target_(target), lanes_(analyse_lanes(kernel_)) {
    if (target.is_gpu()) warp_ = follow_warp(kernel_, built.arguments);
  }

  [[nodiscard]] double of_region(RegionId region) const {
    double cost = 2;
    for (const ValueId id : kernel_.regions[region].body) cost += of_value(id);
    return cost * built_.trips[region];
  }

 private:
  /// The registers that a value of every lane takes.
  [[nodiscard]] double registers(DType type) const {
    if (!target_.is_simd()) return 1;
    return std::max(1.0,
                    static_cast<double>(kernel_.lanes * bytes_of(type)) / target_.vector_bytes);
  }

  /// A GPU serves a line of its cache in the time of four instructions, and writes through to the
  /// next cache in pieces of 32 bytes.
  [[nodiscard]] double of_warp_access(ValueId id) const {
    const WarpAccess& touched = warp_.at(id);
    if (kernel_.buffers[kernel_[id].target].access == Access::scratch)
      return 4 * touched.bank_turns();
    return 4 * touched.pieces(line_bytes) +
           (kernel_[id].code == Code::load ? 0 : 2 * touched.pieces(sector_bytes));
  }

  [[nodiscard]] double of_exchange(DType type) const {
    if (!target_.is_gpu()) return 12 + 2 * registers(type);
    return 6 * std::log2(std::min(kernel_.lanes, warp)) + (kernel_.lanes > warp ? 40 : 0);
  }

  [[nodiscard]] double of_access(const Instruction& access) const {
    const LaneForm& address = lanes_[access.operands[0]];
    if (address.is_uniform()) return 1;
    const DType type = kernel_.buffers[access.target].type;
    if (is_nearly_dense(address)) {
      return registers(type) * static_cast<double>(std::abs(address.step.value_or(0)) + 1);
    }
    return target_.is_simd() ? 3 * kernel_.lanes : 16;
  }

  [[nodiscard]] double of_value(ValueId id) const {
    const Instruction& value = kernel_[id];
    if (has_region(value.code)) return of_region(value.target);
    switch (value.code) {
      case Code::apply: {
        const double copies = lanes_[id].kind == LaneForm::Kind::varying
                                  ? registers(kernel_[value.operands.back()].type)
                                  : 1;
        return info(value.op).cost * copies;
      }
      case Code::load:
      case Code::store:
      case Code::accumulate: return target_.is_gpu() ? of_warp_access(id) : of_access(value);
      case Code::lane_reduce:
      case Code::lane_scan: return of_exchange(value.type);
      default: return 0;
    }
  }

  const BuiltKernel& built_;
  const Kernel& kernel_;
  const Target& target_;
  std::vector<LaneForm> lanes_;
  std::map<ValueId, WarpAccess> warp_;
};

}  // namespace

double group_cost(const BuiltKernel& built, const Target& target) {
  return Estimate(built, target).of_region(0);
}

double compiling_penalty(const Kernel& kernel, const Target& target) {
  constexpr double harmless = 384;
  if (!target.is_simd()) return 1;
  const std::vector<LaneForm> forms = analyse_lanes(kernel);
  const auto scattered = std::ranges::count_if(kernel.values, [&](const Instruction& value) {
    return value.code >= Code::load && value.code <= Code::accumulate &&
           !is_nearly_dense(forms[value.operands[0]]);
  });
  return std::max(static_cast<double>(scattered * kernel.lanes) / harmless, 1.0);
}

double groups_at_once(std::int64_t groups, int lanes, const Target& target) {
  const std::int64_t most =
      target.is_simd() ? std::max(target.processors, 4) : target.busy_lanes() / lanes;
  return static_cast<double>(std::min(groups, most));
}

}  // namespace ingot::jit
