// Turns the builder's unordered values into a kernel: finds what is live, orders it, and numbers
// everything by first use, so that equal programs give equal kernels however they were built.
#include <algorithm>
#include <utility>

#include "jit/kernel/builder.h"

namespace ingot::jit {
namespace {

bool uses_buffer(Code code) { return code >= Code::load && code <= Code::address; }

}  // namespace

class Builder::Orderer {
 public:
  Orderer(const Builder& builder, int most_parameters)
      : from_(builder),
        most_parameters_(most_parameters),
        live_(builder.values_.size()),
        bodies_(builder.regions_.size()),
        new_ids_(builder.values_.size(), -1),
        new_buffers_(builder.buffers_.size(), -1) {}

  BuiltKernel run() && {
    built_.kernel.lanes = from_.lanes_;
    built_.kernel.index_type = from_.index_type_;
    mark_live();
    order();
    number_buffers();
    copy_region(root);
    return std::move(built_);
  }

 private:
  const Region& region_of(const Instruction& owner) const {
    return from_.regions_[owner.target].region;
  }

  /// The argument that stands for a region's carried value.
  static ValueId carried(const Region& region, std::size_t position) {
    return region.arguments[region.arguments.size() - region.yields.size() + position];
  }

  static ValueId initial(const Instruction& owner, std::size_t position) {
    return owner.operands[(is_counted(owner.code) ? 2 : 0) + position];
  }

  // A carried value lives only if something reads it, so unused accumulators cost nothing.
  void mark_live() {
    std::vector<ValueId> work = from_.regions_[root].region.body;
    while (!work.empty()) {
      const ValueId id = work.back();
      work.pop_back();
      if (live_[id]) continue;
      live_[id] = true;
      const Instruction& value = from_.values_[id];
      if (has_region(value.code)) {
        const Region& region = region_of(value);
        work.push_back(region.arguments[0]);
        if (is_counted(value.code)) work.insert(work.end(), {value.operands[0], value.operands[1]});
        work.insert(work.end(), region.body.begin(), region.body.end());
      } else if (value.code == Code::argument && value.immediate >= 0) {
        const Instruction& owner = from_.values_[from_.regions_[from_.homes_[id]].owner];
        work.push_back(initial(owner, value.immediate));
        work.push_back(region_of(owner).yields[value.immediate]);
      } else {
        work.insert(work.end(), value.operands.begin(), value.operands.end());
        if (value.code == Code::result) {
          work.push_back(carried(region_of(from_.values_[value.operands[0]]), value.immediate));
        }
      }
    }
  }

  List<ValueId> live_operands(const Instruction& value) const {
    if (!has_region(value.code)) return value.operands;
    List<ValueId> operands;
    if (is_counted(value.code)) operands = {value.operands[0], value.operands[1]};
    const Region& region = region_of(value);
    for (std::size_t k = 0; k < region.yields.size(); ++k) {
      if (live_[carried(region, k)]) operands.push_back(initial(value, k));
    }
    return operands;
  }

  // Stores come last: a kernel that works in place has then read all that it overwrites.
  void append_contents(const Region& region, List<ValueId>& needs) const {
    for (std::size_t k = 0; k < region.yields.size(); ++k) {
      if (live_[carried(region, k)]) needs.push_back(region.yields[k]);
    }
    for (const ValueId id : region.body) {
      const Instruction& effect = from_.values_[id];
      if (has_region(effect.code)) continue;
      needs.insert(needs.end(), effect.operands.begin(), effect.operands.end());
    }
    needs.insert(needs.end(), region.body.begin(), region.body.end());
  }

  // Depth first. A region's owner needs its contents, so it follows all that they take from
  // outside.
  void order() {
    struct Visit {
      ValueId id;
      List<ValueId> needs;
      std::size_t next = 0;
    };
    std::vector<bool> seen(live_.size());
    std::vector<Visit> stack = {{-1, {}}};
    append_contents(from_.regions_[root].region, stack.back().needs);
    while (!stack.empty()) {
      Visit& top = stack.back();
      if (top.next == top.needs.size()) {
        if (top.id >= 0) bodies_[from_.homes_[top.id]].push_back(top.id);
        stack.pop_back();
        continue;
      }
      const ValueId id = top.needs[top.next++];
      const Instruction& value = from_.values_[id];
      if (seen[id] || value.code == Code::argument) continue;
      seen[id] = true;
      if (uses_buffer(value.code)) used_buffers_.push_back(value.target);
      if (value.code == Code::parameter && value.target == 0) --most_parameters_;
      stack.push_back({id, live_operands(value)});
      if (has_region(value.code)) append_contents(region_of(value), stack.back().needs);
    }
  }

  void number_buffers() {
    const auto is_argument = [&](int old) { return from_.buffers_[old].access != Access::scratch; };
    std::ranges::stable_partition(used_buffers_, is_argument);
    for (const int old : used_buffers_) {
      if (new_buffers_[old] >= 0) continue;
      new_buffers_[old] = static_cast<int>(built_.kernel.buffers.size());
      built_.kernel.buffers.push_back(from_.buffers_[old]);
      if (is_argument(old)) built_.buffers.push_back(old);
    }
    most_parameters_ -= 2 * static_cast<int>(built_.buffers.size());
  }

  void number_parameter(Instruction& value) {
    const bool general = std::exchange(value.target, 0) != 0;
    if (general && most_parameters_-- <= 0) {
      value.code = Code::constant;
      value.immediate = from_.generals_[value.immediate].fixed();
      if (bytes_of(value.type) < 8) value.immediate &= (std::int64_t{1} << bits_of(value.type)) - 1;
      return;
    }
    built_.arguments.push_back(general ? Argument{.size = from_.generals_[value.immediate]}
                                       : Argument{.scalar = static_cast<int>(value.immediate)});
    value.immediate = std::ssize(built_.kernel.parameters);
    built_.kernel.parameters.push_back(value.type);
  }

  ValueId copy_value(ValueId id) {
    Instruction value = from_.values_[id];
    if (value.code == Code::result) {
      const Region& region = region_of(from_.values_[value.operands[0]]);
      for (std::int64_t k = value.immediate; k-- > 0;)
        value.immediate -= !live_[carried(region, k)];
    }
    value.operands = live_operands(value);
    for (ValueId& operand : value.operands) operand = new_ids_[operand];
    if (value.code == Code::argument) value.immediate = 0;
    if (value.code == Code::parameter) number_parameter(value);
    if (uses_buffer(value.code)) value.target = new_buffers_[value.target];
    const auto new_id = static_cast<ValueId>(built_.kernel.values.size());
    built_.kernel.values.push_back(value);
    if (has_region(value.code)) {
      const RegionId region = copy_region(value.target);
      built_.kernel.values[new_id].target = region;
    }
    return new_ids_[id] = new_id;
  }

  RegionId copy_region(RegionId old) {
    const auto id = static_cast<RegionId>(built_.kernel.regions.size());
    built_.kernel.regions.emplace_back();
    built_.trips.push_back(from_.regions_[old].trips);
    const Region& source = from_.regions_[old].region;
    Region region = {.arguments = {},
                     .body = {},
                     .yields = {},
                     .whole = source.whole,
                     .repeatable = source.repeatable,
                     .regroupable = source.regroupable,
                     .run = source.run,
                     .totals = source.totals,
                     .rare = source.rare,
                     .open_ended = source.open_ended};
    for (const ValueId argument : source.arguments) {
      if (live_[argument]) region.arguments.push_back(copy_value(argument));
    }
    for (const ValueId value : bodies_[old]) region.body.push_back(copy_value(value));
    for (std::size_t k = 0; k < source.yields.size(); ++k) {
      if (live_[carried(source, k)]) region.yields.push_back(new_ids_[source.yields[k]]);
    }
    built_.kernel.regions[id] = std::move(region);
    return id;
  }

  const Builder& from_;
  int most_parameters_;
  std::vector<bool> live_;
  std::vector<std::vector<ValueId>> bodies_;
  std::vector<ValueId> new_ids_;
  std::vector<int> used_buffers_;
  std::vector<int> new_buffers_;
  BuiltKernel built_;
};

BuiltKernel Builder::finish(int most_parameters) const {
  return Orderer(*this, most_parameters).run();
}

}  // namespace ingot::jit
