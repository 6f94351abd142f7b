#include "jit/kernel/lanes.h"

#include <algorithm>

#include "jit/support/types.h"

namespace ingot::jit {
namespace {

constexpr LaneForm varying = {LaneForm::Kind::varying, std::nullopt};

class Analysis {
 public:
  Analysis(const Kernel& kernel, std::optional<ValueId> rows)
      : kernel_(kernel), rows_(rows), forms_(kernel.values.size()) {}

  std::vector<LaneForm> run() && {
    visit(kernel_.regions[0]);
    return std::move(forms_);
  }

 private:
  [[nodiscard]] bool all_uniform(std::span<const ValueId> ids) const {
    return std::ranges::all_of(ids, [&](ValueId id) { return forms_[id].is_uniform(); });
  }

  /// Sums and uniform multiples of stepped values are stepped, and so are their low bits.
  [[nodiscard]] LaneForm of_apply(const Instruction& value) const {
    if (all_uniform(value.operands)) return {};
    const LaneForm& a = forms_[value.operands[0]];
    const LaneForm& b = forms_[value.operands.back()];
    const DType from = kernel_[value.operands[0]].type;
    if (a.kind == varying.kind || b.kind == varying.kind || !is_integer(value.type)) return varying;
    LaneForm result = {LaneForm::Kind::stepped, std::nullopt};
    if (value.op == Op::add || value.op == Op::subtract) {
      if (a.step && b.step)
        result.step = value.op == Op::add ? *a.step + *b.step : *a.step - *b.step;
      if (result.step && std::abs(*result.step) > 1 << 20) result.step = std::nullopt;
      return result;
    }
    if (value.op == Op::multiply && (a.is_uniform() || b.is_uniform())) {
      const Instruction& factor = kernel_[value.operands[a.is_uniform() ? 0 : 1]];
      const std::optional<std::int64_t> step = a.is_uniform() ? b.step : a.step;
      const std::int64_t constant = sign_extended(factor.immediate, value.type);
      const auto is_small = [](std::int64_t n) { return n >= -1024 && n <= 1024; };
      if (step && factor.code == Code::constant && is_small(constant) && is_small(*step)) {
        result.step = *step * constant;
      }
      return result;
    }
    return value.op == Op::convert && bytes_of(value.type) <= bytes_of(from) ? a : varying;
  }

  // Carried values are all uniform or all varying: try the first, and fall back on the second.
  void visit_control(ValueId id) {
    const Instruction& control = kernel_[id];
    const Region& region = kernel_.regions[control.target];
    const auto carried = std::span(region.arguments).last(region.yields.size());
    if (control.code == Code::lane_loop) forms_[region.arguments[0]] = {LaneForm::Kind::stepped, 1};
    if (id == rows_) forms_[region.arguments[0]] = {LaneForm::Kind::stepped, 0};
    if (control.code != Code::lane_loop && all_uniform(control.operands)) {
      for (const ValueId argument : carried) forms_[argument] = {};
      visit(region);
      if (all_uniform(region.yields)) return;
    }
    forms_[id] = varying;
    for (const ValueId argument : carried) forms_[argument] = varying;
    visit(region);
  }

  void visit(const Region& region) {
    for (const ValueId id : region.body) {
      const Instruction& value = kernel_[id];
      switch (value.code) {
        case Code::apply: forms_[id] = of_apply(value); break;
        case Code::load:
        case Code::result:
          forms_[id] = forms_[value.operands[0]].is_uniform() ? LaneForm{} : varying;
          break;
        case Code::lane_scan:
        case Code::lane_before: forms_[id] = varying; break;
        default:
          if (has_region(value.code)) visit_control(id);
      }
    }
  }

  const Kernel& kernel_;
  std::optional<ValueId> rows_;
  std::vector<LaneForm> forms_;
};

}  // namespace

std::vector<LaneForm> analyse_lanes(const Kernel& kernel, std::optional<ValueId> rows) {
  return Analysis(kernel, rows).run();
}

}  // namespace ingot::jit
