#include "jit/strips.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "jit/checks.h"
#include "jit/peel.h"
#include "jit/schedule.h"
#include "jit/survey.h"
#include "jit/types.h"

namespace ingot::jit {
namespace {

/// Strips start small enough for the second-level cache, and grow while they repeat this much work.
constexpr std::int64_t region_bytes_per_grain = 3;
constexpr double fair_overhead = 1.08;
constexpr double most_overhead = 1.3;
/// The plan lists every strip, and is made before anything finds that its arrays cannot be held.
constexpr std::int64_t most_strips = 1 << 16;

/// That the rows `box` of a stage read row `index` of another. `variable` counts from the box.
struct Demand {
  Range box;
  std::optional<Index> variable;
  int producer;
  Index index;
};

struct Stage {
  std::int64_t rows = 0;
  std::int64_t row_bytes = 0;
  double row_work = 0;
  std::vector<Demand> demands = {};
  /// The last group that reads what it stores, or past all of them for a result.
  int last_reader = 0;
};

/// Sorts, and joins those that meet.
void merge(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, &Range::low);
  std::size_t kept = 0;
  for (const Range range : ranges) {
    if (kept > 0 && range.low <= ranges[kept - 1].high + 1) {
      ranges[kept - 1].high = std::max(ranges[kept - 1].high, range.high);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

class Finder {
 public:
  explicit Finder(const Fused& fused)
      : fused_(fused), groups_(fused.fusion.groups), stages_(groups_.size()) {
    for (int k = 0; k < std::ssize(groups_); ++k) {
      for (const NodeId id : groups_[k].stored) {
        producers_[id] = k;
        if (fused.fusion.reasons[id] == Reason::result)
          stages_[k].last_reader = std::ssize(groups_);
      }
      for (const Use& read : groups_[k].reads) {
        if (const auto found = producers_.find(read.node); found != producers_.end())
          stages_[found->second].last_reader = std::max(stages_[found->second].last_reader, k);
      }
    }
  }

  // A chain grows backward from its last launch, for as long as that pays.
  std::vector<Chain> run() {
    std::vector<Chain> chains;
    for (int last = static_cast<int>(groups_.size()) - 1; last > 0; --last) {
      Chain best;
      std::int64_t rows = 0;
      for (Chain longer = {last - 1, 2}; longer.first >= 0; --longer.first, ++longer.count) {
        if (!is_stage(longer.first) || !is_stage(last) || !feeds(longer)) break;
        const std::int64_t chosen = choose_rows(longer);
        if (chosen == 0) break;
        if (stages_[longer.first].last_reader <= last)
          std::tie(best, rows) = std::pair(longer, chosen);
      }
      if (rows == 0 || !cut_into_strips(best, rows)) continue;
      last = best.first;
      chains.insert(chains.begin(), std::move(best));
    }
    return chains;
  }

 private:
  /// Whether a group is large, and can compute any of its rows by themselves.
  bool is_stage(int number) {
    const auto [known, is_new] = eligible_.try_emplace(number);
    if (is_new) known->second = describe(groups_[number], stages_[number]);
    return known->second;
  }

  [[nodiscard]] std::int64_t bytes_of_widest(const Group& group) const {
    std::int64_t most = 0;
    for (const NodeId id : group.stored) most = std::max(most, fused_.graph[id].bytes());
    return most;
  }

  [[nodiscard]] bool is_divisible(const Group& group) const {
    return 2 * bytes_of_widest(group) >= fused_.target.least_strip_bytes() &&
           std::ranges::all_of(group.stored,
                               [&](NodeId id) { return fused_.graph[id].is_written_afresh(); });
  }

  bool describe(const Group& group, Stage& stage) const {
    if (!is_divisible(group)) return false;
    const int axis = row_axis(group);
    stage.rows = group.shape[axis];
    stage.row_bytes = bytes_of_widest(group) / stage.rows;
    stage.row_work = group.work / static_cast<double>(stage.rows);

    const IndexAlgebra& algebra = fused_.fusion.algebra;
    const std::vector<Domain> domains = peel(fused_, group);
    if (!suits_strips(fused_, domains)) return false;
    for (const Domain& domain : domains) {
      const std::vector<Index>& variables = algebra.variables(domain.nest.index[axis]);
      std::set<std::pair<int, Index>> rows;
      for (const Use& load : domain.survey.loads) {
        const auto found = producers_.find(load.node);
        if (found == producers_.end()) continue;
        const Group& producer = groups_[found->second];
        if (is_divisible(producer)) rows.emplace(found->second, load.index[row_axis(producer)]);
      }
      for (const auto [producer, index] : rows) {
        stage.demands.push_back({domain.box[axis],
                                 variables.empty() ? std::nullopt : std::optional(variables[0]),
                                 producer, index});
      }
    }
    return true;
  }

  /// Whether the chain's first stage is read by a later one.
  [[nodiscard]] bool feeds(const Chain& chain) const {
    return std::ranges::any_of(stages_of(chain), [&](const Stage& stage) {
      return std::ranges::count(stage.demands, chain.first, &Demand::producer) > 0;
    });
  }

  [[nodiscard]] std::span<const Stage> stages_of(const Chain& chain) const {
    return std::span(stages_).subspan(chain.first, chain.count);
  }

  [[nodiscard]] bool is_local(const Chain& chain, int stage) const {
    return stage + 1 < chain.count && chain.holds(stages_[chain.first + stage].last_reader);
  }

  /// All that these rows of the last stage need, and the like share of each stage that is not
  /// local.
  [[nodiscard]] Chain::Strip strip_for(const Chain& chain, std::int64_t begin,
                                       std::int64_t end) const {
    const std::span<const Stage> stages = stages_of(chain);
    std::vector<std::vector<Range>> needs(chain.count);
    Chain::Strip strip;
    for (int k = chain.count; k-- > 0;) {
      const auto scaled = [&](std::int64_t row) {
        return static_cast<std::int64_t>(__extension__ __int128{row} * stages[k].rows /
                                         stages.back().rows);
      };
      if (!is_local(chain, k) && scaled(begin) < scaled(end))
        needs[k].push_back({scaled(begin), scaled(end) - 1});
      merge(needs[k]);
      if (needs[k].empty()) strip.push_back({k, 0, 0});
      for (const Range rows : needs[k]) {
        strip.push_back({k, rows.low, rows.high + 1});
        for (const auto& [box, variable, producer, index] : stages[k].demands) {
          const Range own = {std::max(rows.low, box.low) - box.low,
                             std::min(rows.high, box.high) - box.low};
          if (own.low > own.high || producer < chain.first) continue;
          const IndexAlgebra& algebra = fused_.fusion.algebra;
          needs[producer - chain.first].push_back(variable ? algebra.range(index, *variable, own)
                                                           : algebra.range(index));
        }
      }
    }
    std::ranges::reverse(strip);
    return strip;
  }

  /// As a share of the work of the whole chain.
  [[nodiscard]] double share_of(const Chain& chain, const Chain::Strip& strip) const {
    const std::span<const Stage> stages = stages_of(chain);
    double whole = 0;
    for (const Stage& stage : stages) whole += stage.row_work * static_cast<double>(stage.rows);
    double part = 0;
    for (const auto [stage, begin, end] : strip)
      part += stages[stage].row_work * static_cast<double>(end - begin);
    return part / whole;
  }

  /// How many rows of the last stage a strip should have, judged by one in the middle; or 0.
  [[nodiscard]] std::int64_t choose_rows(const Chain& chain) const {
    const std::int64_t all = stages_of(chain).back().rows;
    std::int64_t bytes = 0;
    for (const Stage& stage : stages_of(chain).first(chain.count - 1))
      bytes = std::max(bytes, stage.rows * stage.row_bytes);
    const std::int64_t fewest = std::max<std::int64_t>(2 * fused_.target.processors,
                                                       bytes / (fused_.target.cache_bytes / 16));
    const std::int64_t most = std::min(all, most_strips);
    if (most < fewest) return 0;
    const std::int64_t smallest_region = region_bytes_per_grain * fused_.target.grain;
    for (std::int64_t count = std::clamp(bytes / smallest_region, fewest, most);;
         count = std::max(count / 2, fewest)) {
      const std::int64_t rows = ceil_divide(all, count);
      const std::int64_t begin = (all - rows) / 2;
      const double overhead = share_of(chain, strip_for(chain, begin, begin + rows)) *
                              static_cast<double>(all) / static_cast<double>(rows);
      if (overhead <= fair_overhead || count == fewest) return overhead <= most_overhead ? rows : 0;
    }
  }

  /// A strip that is scattered is halved a few times, since those run one at a time.
  void add_strip(Chain& chain, std::int64_t begin, std::int64_t end, int halvings) const {
    Chain::Strip strip = strip_for(chain, begin, end);
    if (std::ssize(strip) == chain.count) return chain.strips.push_back(std::move(strip));
    if (halvings == 0 || end - begin == 1) return chain.scattered.push_back(std::move(strip));
    add_strip(chain, begin, (begin + end) / 2, halvings - 1);
    add_strip(chain, (begin + end) / 2, end, halvings - 1);
  }

  /// False if the strips turn out to be far worse than the one in the middle.
  bool cut_into_strips(Chain& chain, std::int64_t rows) const {
    const std::span<const Stage> stages = stages_of(chain);
    for (std::int64_t begin = 0; begin < stages.back().rows; begin += rows)
      add_strip(chain, begin, std::min(begin + rows, stages.back().rows), 3);
    chain.workers = fused_.target.processors;
    double time = 0;
    for (const Chain::Strip& strip : chain.scattered)
      time += share_of(chain, strip) * chain.workers;
    for (const Chain::Strip& strip : chain.strips) {
      time += share_of(chain, strip);
      for (const auto [stage, begin, end] : strip) {
        if (is_local(chain, stage))
          chain.region_bytes =
              std::max(chain.region_bytes, (end - begin) * stages[stage].row_bytes);
      }
    }
    chain.region_bytes = ceil_divide(chain.region_bytes, 128) * 128;
    for (int k = 0; k < chain.count; ++k) {
      const std::vector<NodeId>& stored = groups_[chain.first + k].stored;
      if (is_local(chain, k)) chain.locals.insert(chain.locals.end(), stored.begin(), stored.end());
    }
    return time <= most_overhead * fair_overhead &&
           chain.region_bytes <= fused_.target.cache_bytes / 4;
  }

  const Fused& fused_;
  const std::vector<Group>& groups_;
  std::vector<Stage> stages_;
  std::map<NodeId, int> producers_;
  std::map<int, bool> eligible_;
};

}  // namespace

int row_axis(const Group& group) {
  return *std::ranges::find_if(group.order, [&](int axis) { return group.shape[axis] > 1; });
}

std::vector<Chain> find_chains(const Fused& fused) {
  if (!has_strips(fused.graph, fused.target)) return {};
  return Finder(fused).run();
}

bool has_strips(const Graph& graph, const Target& target) {
  return target.cache_bytes > 0 && std::ranges::none_of(graph.nodes, may_fault);
}

}  // namespace ingot::jit
