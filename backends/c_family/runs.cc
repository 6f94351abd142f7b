#include "backends/c_family/runs.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include "jit/support/types.h"

namespace ingot::c_family {
namespace {

using jit::Code;
using jit::Instruction;
using jit::ValueId;

constexpr int vector_bytes = 16;
constexpr int most_interleaved = 4;
/// A body that is longer than this when unrolled is bound by arithmetic, and slow to compile.
constexpr int most_unrolled = 768;
/// A body with more loads than this has enough under way by itself.
constexpr int most_batched_loads = 6;

class Finder {
 public:
  Finder(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms, ValueId loop)
      : kernel_(kernel), forms_(forms), loop_(loop), region_(kernel.regions[kernel[loop].target]) {}

  Runs run() {
    if (!collect(region_, false)) return {};
    // A write must not wait while the loop may read it.
    if (std::ranges::any_of(writes_,
                            [&](ValueId id) { return loaded_.contains(kernel_[id].target); }))
      return {};
    if (Runs runs = as_runs(); !runs.spans.empty()) return runs;
    if (region_.run > 1) return {.length = region_.run * size_ <= most_unrolled ? region_.run : 1};
    const bool waits_on_memory = loads_ > 0 && loads_ <= most_batched_loads && !has_loops_;
    if (in_step_ || !waits_on_memory || batch_length * size_ > most_unrolled) return {};
    return {.batched = writes_};
  }

 private:
  Runs as_runs() {
    Runs runs = {.length = in_step_ ? 1 : vector_bytes,
                 .may_skip = region_.yields.empty() && region_.run == 0};
    const bool keeps_lanes = !region_.regroupable && (!region_.yields.empty() || shares_memory_);
    if (keeps_lanes && !in_step_) return {};
    int in_spans = 0;
    int stray_loads = loads_;
    int stray_stores = stores_;
    for (auto& [key, accesses] : stretches_) {
      std::ranges::sort(accesses, {}, [&](ValueId id) { return kernel_[id].immediate; });
      const Instruction& first = kernel_[accesses[0]];
      const bool is_load = first.code == Code::load;
      // A stencil's loads cannot all be aligned.
      if (!is_dense(accesses) || (is_load && loaded_[first.target] != std::ssize(accesses)))
        continue;
      runs.spans.push_back({accesses});
      in_spans += static_cast<int>(accesses.size());
      (is_load ? stray_loads : stray_stores) -= static_cast<int>(accesses.size());
    }
    if (stray_stores > 0) return {};
    // A run spreads a warp's other loads over more lines of the cache, unless it is one word.
    const int most_bytes = stray_loads > in_spans ? 4 : vector_bytes;
    // One vector of the widest type, so that neighbouring work-items leave no gaps.
    for (const Span& span : runs.spans) {
      const std::size_t parts = span.accesses.size();
      const int bytes = bytes_in(span) * (std::has_single_bit(parts) ? static_cast<int>(parts) : 1);
      runs.length = std::clamp(most_bytes / bytes, 1, runs.length);
    }
    while (runs.length > 1 && runs.length * size_ > most_unrolled) runs.length /= 2;
    if (region_.run > 0) {
      if (region_.run > 1 && region_.run * size_ > most_unrolled) return {};
      runs.length = region_.run;
    }
    for (Span& span : runs.spans) {
      const int elements = runs.length * static_cast<int>(span.accesses.size());
      span.width = std::min(elements & -elements, vector_bytes / bytes_in(span));
      span.vectors = elements / span.width;
    }
    const bool has_vectors =
        std::ranges::any_of(runs.spans, [](const Span& span) { return span.width > 1; });
    return has_vectors ? runs : Runs{};
  }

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
    return value.code == Code::apply && jit::is_ring_op(value.op) &&
           std::ranges::all_of(value.operands, [&](ValueId x) { return follows_counter(x); });
  }

  bool is_read_back(int buffer) const {
    return kernel_.buffers[buffer].access != jit::Access::read &&
           std::ranges::any_of(kernel_.values, [&](const Instruction& value) {
             return value.code == Code::load && value.target == buffer;
           });
  }

  bool collect_access(ValueId id, bool nested) {
    const Instruction& access = kernel_[id];
    const ValueId address = access.operands[0];
    const bool is_load = access.code == Code::load;
    if (is_load) ++loaded_[access.target];
    if (nested) return is_load && forms_[address].is_uniform();
    if (!is_load) writes_.push_back(id);
    if (access.code == Code::accumulate) return true;
    ++(is_load ? loads_ : stores_);
    // What a lane writes and later reads must stay with that lane.
    shares_memory_ |= is_read_back(access.target);
    const std::int64_t step = forms_[address].step.value_or(0);
    if (step >= 1 && step <= most_interleaved && follows_counter(address))
      stretches_[{!is_load, access.target, address}].push_back(id);
    return true;
  }

  /// False if something rules out both runs and batches.
  bool collect(const jit::Region& region, bool nested) {
    return std::ranges::all_of(region.body, [&](ValueId id) {
      const Instruction& value = kernel_[id];
      const bool calls =
          value.code == Code::apply && jit::is_library_function(value.op, value.type);
      size_ += calls ? info(value.op).cost / 2 : 1;
      in_step_ |= value.code >= Code::lane_reduce;
      has_loops_ |= value.code == Code::loop || value.code == Code::repeat;
      if (value.code >= Code::load && value.code <= Code::accumulate)
        return collect_access(id, nested);
      if (jit::has_region(value.code)) return collect(kernel_.regions[value.target], true);
      return value.code != Code::barrier;
    });
  }

  const jit::Kernel& kernel_;
  std::span<const jit::LaneForm> forms_;
  ValueId loop_;
  const jit::Region& region_;
  int size_ = 0;
  int loads_ = 0;
  int stores_ = 0;
  bool in_step_ = false;
  bool has_loops_ = false;
  bool shares_memory_ = false;
  std::vector<ValueId> writes_;
  /// Accesses by whether they store, their buffer and their address.
  std::map<std::tuple<bool, int, ValueId>, std::vector<ValueId>> stretches_;
  /// How many loads each buffer has.
  std::map<int, std::int64_t> loaded_;
};

}  // namespace

Runs find_runs(const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
               jit::ValueId lane_loop) {
  return Finder(kernel, forms, lane_loop).run();
}

}  // namespace ingot::c_family
