#include "backends/c/runs.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "jit/types.h"

namespace ingot::c {
namespace {

using jit::Code;
using jit::Instruction;
using jit::ValueId;

constexpr int vector_bytes = 16;
constexpr int most_interleaved = 4;
/// A body that is longer than this when unrolled is bound by arithmetic, and slow to compile.
constexpr int most_unrolled = 768;

class Finder {
 public:
  Finder(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms, ValueId loop)
      : kernel_(kernel), forms_(forms), loop_(loop) {}

  std::optional<Runs> run() {
    const jit::Region& region = kernel_.regions[kernel_[loop_].target];
    if (!region.yields.empty() || !collect(region, false)) return std::nullopt;
    Runs runs = {.length = vector_bytes};
    for (auto& [key, accesses] : stretches_) {
      std::ranges::sort(accesses, {}, [&](ValueId id) { return kernel_[id].immediate; });
      const Instruction& first = kernel_[accesses[0]];
      const bool is_load = first.code == Code::load;
      // A stencil's loads cannot all be aligned.
      if (is_dense(accesses) && (!is_load || accesses_[first.target] == std::ssize(accesses))) {
        runs.spans.push_back({accesses});
      } else if (!is_load) {
        return std::nullopt;
      }
    }
    // One vector of the widest type, so that neighbouring work-items leave no gaps.
    for (const Span& span : runs.spans) {
      const std::size_t parts = span.accesses.size();
      const int bytes = bytes_in(span) * (std::has_single_bit(parts) ? static_cast<int>(parts) : 1);
      runs.length = std::clamp(vector_bytes / bytes, 1, runs.length);
    }
    while (runs.length > 0 && runs.length * size_ > most_unrolled) runs.length /= 2;
    if (runs.length == 0) return std::nullopt;
    for (Span& span : runs.spans) {
      const int elements = runs.length * static_cast<int>(span.accesses.size());
      span.width = std::min(elements & -elements, vector_bytes / bytes_in(span));
      span.vectors = elements / span.width;
    }
    if (std::ranges::none_of(runs.spans, [](const Span& span) { return span.width > 1; })) {
      return std::nullopt;
    }
    return runs;
  }

 private:
  int bytes_in(const Span& span) const {
    return jit::bytes_of(kernel_.buffers[kernel_[span.accesses[0]].target].type);
  }

  bool is_dense(const std::vector<ValueId>& accesses) const {
    const Instruction& first = kernel_[accesses[0]];
    for (std::int64_t next = first.immediate; const ValueId id : accesses) {
      if (kernel_[id].immediate != next++) return false;
    }
    return forms_[first.operands[0]].step == std::ssize(accesses);
  }

  /// Whether the value is made only of the counter and of what is known before the loop.
  bool follows_counter(ValueId id) const {
    const Instruction& value = kernel_[id];
    if (id < loop_) return forms_[id].is_uniform();
    if (value.code == Code::argument) return forms_[id].step == 1;
    return value.code == Code::apply && value.op <= jit::Op::multiply &&
           std::ranges::all_of(value.operands, [&](ValueId x) { return follows_counter(x); });
  }

  bool is_read_back(int buffer) const {
    return std::ranges::any_of(kernel_.values, [&](const Instruction& value) {
      return value.code == Code::load && value.target == buffer;
    });
  }

  bool collect_access(ValueId id, bool nested) {
    const Instruction& access = kernel_[id];
    const bool is_load = access.code == Code::load;
    // What a lane writes and later reads must stay with that lane.
    if (kernel_.buffers[access.target].access != jit::Access::read && is_read_back(access.target)) {
      return false;
    }
    const ValueId address = access.operands[0];
    if (nested) return is_load && forms_[address].is_uniform();
    ++accesses_[access.target];
    const std::int64_t step = forms_[address].step.value_or(0);
    if (step < 1 || step > most_interleaved || !follows_counter(address)) return is_load;
    stretches_[{!is_load, access.target, address}].push_back(id);
    return true;
  }

  /// False if something rules runs out.
  bool collect(const jit::Region& region, bool nested) {
    return std::ranges::all_of(region.body, [&](ValueId id) {
      const Instruction& value = kernel_[id];
      const bool calls =
          value.code == Code::apply && jit::is_library_function(value.op, value.type);
      size_ += calls ? info(value.op).cost / 2 : 1;
      if (value.code == Code::load || value.code == Code::store) return collect_access(id, nested);
      if (jit::has_region(value.code)) return collect(kernel_.regions[value.target], true);
      return value.code != Code::barrier && value.code < Code::lane_reduce;
    });
  }

  const jit::Kernel& kernel_;
  std::span<const jit::LaneForm> forms_;
  ValueId loop_;
  int size_ = 0;
  /// Accesses by whether they store, their buffer and their address.
  std::map<std::tuple<bool, int, ValueId>, std::vector<ValueId>> stretches_;
  /// How many accesses each buffer has.
  std::map<int, std::int64_t> accesses_;
};

}  // namespace

std::optional<Runs> find_runs(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
                              jit::ValueId lane_loop) {
  return Finder(kernel, forms, lane_loop).run();
}

}  // namespace ingot::c
