#include "jit/schedule/strips.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "jit/fusion/overlaps.h"
#include "jit/fusion/survey.h"
#include "jit/passes/checks.h"
#include "jit/schedule/peel.h"
#include "jit/schedule/schedule.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

/// Strips start small enough for the second-level cache, and grow while they repeat this much work.
constexpr std::int64_t region_bytes_per_grain = 3;
constexpr double fair_overhead = 1.08;
/// So many cores use up the bandwidth to memory. More would not speed up the launches that a chain
/// replaces.
constexpr std::int64_t saturating_cores = 32;
/// The plan lists every strip, and is made before anything finds that its arrays cannot be held.
constexpr std::int64_t most_strips = 1 << 16;

/// That the rows `box` of a link read row `index` of another. `variable` counts from the box.
struct Demand {
  Range box;
  std::optional<Index> variable;
  int producer;
  Index index;
};

struct Link {
  std::int64_t rows = 0;
  std::int64_t row_bytes = 0;
  double row_work = 0;
  std::vector<Demand> demands = {};
  /// The last cluster that reads what it stores, or past all of them for a result.
  int last_reader = 0;
};

/// Sorts, and joins those that meet.
void merge(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, std::less<>(), &Range::low);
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
      : fused_(fused), clusters_(fused.fusion.clusters), links_(clusters_.size()) {
    for (int k = 0; k < std::ssize(clusters_); ++k) {
      for (const NodeId id : clusters_[k].stored) {
        producers_[id] = k;
        if (fused.fusion.reasons[id] == Reason::result)
          links_[k].last_reader = std::ssize(clusters_);
      }
      for (const Use& read : clusters_[k].reads) {
        if (const auto found = producers_.find(read.node); found != producers_.end())
          links_[found->second].last_reader = std::max(links_[found->second].last_reader, k);
      }
    }
  }

  // A chain grows backward from its last launch, for as long as that pays.
  std::vector<Chain> run() {
    std::vector<Chain> chains;
    for (int last = static_cast<int>(clusters_.size()) - 1; last > 0; --last) {
      Chain best;
      std::int64_t rows = 0;
      for (Chain longer = {last - 1, 2}; longer.first >= 0; --longer.first, ++longer.count) {
        if (!is_link(longer.first) || !is_link(last) || !feeds(longer)) break;
        const std::int64_t chosen = choose_rows(longer);
        if (chosen == 0) break;
        if (links_[longer.first].last_reader <= last)
          std::tie(best, rows) = std::pair(longer, chosen);
      }
      if (rows == 0 || !cut_into_strips(best, rows)) continue;
      last = best.first;
      chains.insert(chains.begin(), std::move(best));
    }
    return chains;
  }

 private:
  /// Whether a cluster is large, and can compute any of its rows by themselves.
  bool is_link(int number) {
    const auto [known, is_new] = eligible_.try_emplace(number);
    if (is_new) known->second = describe(clusters_[number], links_[number]);
    return known->second;
  }

  [[nodiscard]] std::int64_t bytes_of_widest(const Cluster& cluster) const {
    std::int64_t most = 0;
    for (const NodeId id : cluster.stored) most = std::max(most, fused_.graph[id].bytes().fixed());
    return most;
  }

  [[nodiscard]] bool is_divisible(const Cluster& cluster) const {
    return !cluster.tiling && 2 * bytes_of_widest(cluster) >= fused_.target.least_strip_bytes() &&
           std::ranges::all_of(cluster.stored,
                               [&](NodeId id) { return fused_.graph[id].is_written_afresh(); });
  }

  bool describe(const Cluster& cluster, Link& link) const {
    if (!is_divisible(cluster)) return false;
    const int axis = row_axis(cluster);
    link.rows = cluster.shape[axis].fixed();
    link.row_bytes = bytes_of_widest(cluster) / link.rows;
    link.row_work = cluster.work / static_cast<double>(link.rows);

    const IndexAlgebra& algebra = fused_.fusion.algebra;
    const std::vector<Domain> domains = peel(fused_, cluster);
    if (!suits_strips(fused_, domains)) return false;
    for (const Domain& domain : domains) {
      const List<Index>& variables = algebra.variables(domain.nest.index[axis]);
      std::set<std::pair<int, Index>> rows;
      for (const Use& load : domain.survey.loads) {
        const auto found = producers_.find(load.node);
        if (found == producers_.end()) continue;
        const Cluster& producer = clusters_[found->second];
        if (is_divisible(producer)) rows.emplace(found->second, load.index[row_axis(producer)]);
      }
      for (const auto [producer, index] : rows) {
        link.demands.push_back({domain.box[axis],
                                variables.empty() ? std::nullopt : std::optional(variables[0]),
                                producer, index});
      }
    }
    return true;
  }

  /// Whether the chain's first link is read by a later one.
  [[nodiscard]] bool feeds(const Chain& chain) const {
    return std::ranges::any_of(links_of(chain), [&](const Link& link) {
      return std::ranges::count(link.demands, chain.first, &Demand::producer) > 0;
    });
  }

  [[nodiscard]] std::span<const Link> links_of(const Chain& chain) const {
    return std::span(links_).subspan(chain.first, chain.count);
  }

  [[nodiscard]] bool is_local(const Chain& chain, int link) const {
    return link + 1 < chain.count && chain.holds(links_[chain.first + link].last_reader);
  }

  /// All that these rows of the last link need, and the like share of each link that is not
  /// local.
  [[nodiscard]] Chain::Strip strip_for(const Chain& chain, std::int64_t begin,
                                       std::int64_t end) const {
    const std::span<const Link> links = links_of(chain);
    std::vector<std::vector<Range>> needs(chain.count);
    Chain::Strip strip;
    for (int k = chain.count; k-- > 0;) {
      const auto scaled = [&](std::int64_t row) {
        return static_cast<std::int64_t>(__extension__ __int128{row} * links[k].rows /
                                         links.back().rows);
      };
      if (!is_local(chain, k) && scaled(begin) < scaled(end))
        needs[k].push_back({scaled(begin), scaled(end) - 1});
      merge(needs[k]);
      if (needs[k].empty()) strip.push_back({k, 0, 0});
      for (const Range rows : needs[k]) {
        strip.push_back({k, rows.low.fixed(), rows.high.fixed() + 1});
        for (const auto& [box, variable, producer, index] : links[k].demands) {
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

  /// Cores that would otherwise wait for memory can afford to repeat more.
  [[nodiscard]] double most_overhead() const {
    return fused_.target.processors > saturating_cores ? 1.5 : 1.3;
  }

  /// As a share of the work of the whole chain.
  [[nodiscard]] double share_of(const Chain& chain, const Chain::Strip& strip) const {
    const std::span<const Link> links = links_of(chain);
    double whole = 0;
    for (const Link& link : links) whole += link.row_work * static_cast<double>(link.rows);
    double part = 0;
    for (const auto [link, begin, end] : strip)
      part += links[link].row_work * static_cast<double>(end - begin);
    return part / whole;
  }

  /// How many rows of the last link a strip should have, judged by one in the middle; or 0.
  [[nodiscard]] std::int64_t choose_rows(const Chain& chain) const {
    const std::int64_t all = links_of(chain).back().rows;
    std::int64_t bytes = 0;
    for (const Link& link : links_of(chain).first(chain.count - 1))
      bytes = std::max(bytes, link.rows * link.row_bytes);
    const std::int64_t wanted = std::int64_t{2} * fused_.target.processors;
    const std::int64_t fewest =
        std::max(std::min(wanted, 2 * saturating_cores), bytes / (fused_.target.cache_bytes / 16));
    const std::int64_t most = std::min(all, most_strips);
    if (most < fewest) return 0;
    const std::int64_t smallest_region = region_bytes_per_grain * fused_.target.grain;
    for (std::int64_t count = std::clamp(std::max(bytes / smallest_region, wanted), fewest, most);;
         count = std::max(count / 2, fewest)) {
      const std::int64_t rows = ceil_divide(all, count);
      const std::int64_t begin = (all - rows) / 2;
      const double overhead = share_of(chain, strip_for(chain, begin, begin + rows)) *
                              static_cast<double>(all) / static_cast<double>(rows);
      if (overhead <= (count <= wanted ? most_overhead() : fair_overhead) || count == fewest)
        return overhead <= most_overhead() ? rows : 0;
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
    const std::span<const Link> links = links_of(chain);
    for (std::int64_t begin = 0; begin < links.back().rows; begin += rows)
      add_strip(chain, begin, std::min(begin + rows, links.back().rows), 3);
    chain.workers = static_cast<int>(
        std::clamp<std::int64_t>(std::ssize(chain.strips), 1, fused_.target.processors));
    double time = 0;
    for (const Chain::Strip& strip : chain.scattered)
      time += share_of(chain, strip) * static_cast<double>(std::min<std::int64_t>(
                                           fused_.target.processors, saturating_cores));
    for (const Chain::Strip& strip : chain.strips) {
      time += share_of(chain, strip);
      for (const auto [link, begin, end] : strip) {
        if (is_local(chain, link))
          chain.region_bytes = std::max(chain.region_bytes, (end - begin) * links[link].row_bytes);
      }
    }
    chain.region_bytes = ceil_divide(chain.region_bytes, 128) * 128;
    for (int k = 0; k < chain.count; ++k) {
      const std::vector<NodeId>& stored = clusters_[chain.first + k].stored;
      if (is_local(chain, k)) chain.locals.insert(chain.locals.end(), stored.begin(), stored.end());
    }
    return time <= most_overhead() * fair_overhead &&
           chain.region_bytes <= fused_.target.cache_bytes / 4;
  }

  const Fused& fused_;
  const std::vector<Cluster>& clusters_;
  std::vector<Link> links_;
  std::map<NodeId, int> producers_;
  std::map<int, bool> eligible_;
};

/// Only a processor has the caches for them, and a check must end before the next launch starts.
/// A plan lists every strip, and so serves one shape.
bool has_strips(const Graph& graph, const Target& target) {
  return target.cache_bytes > 0 && !graph.is_general &&
         std::ranges::none_of(graph.nodes, may_fault);
}

bool is_chained(const Fusion& fusion, NodeId id) {
  const auto cluster = std::ranges::find_if(fusion.clusters, [&](const Cluster& each) {
    return std::ranges::count(each.stored, id) > 0;
  });
  return fusion.chain_of(static_cast<int>(cluster - fusion.clusters.begin())) != nullptr;
}

}  // namespace

int row_axis(const Cluster& cluster) {
  return *std::ranges::find_if(cluster.order, [&](int axis) { return cluster.shape[axis] > 1; });
}

// Storing is cheap within a chain, so fusion first counts on that. If some value that it stored for
// that reason is in no chain after all, it starts again.
Fusion fuse_into_chains(Graph& graph, const Target& target) {
  const bool may_chain = has_strips(graph, target);
  for (bool counts_on_strips = may_chain;; counts_on_strips = false) {
    Graph marked = graph;
    Fusion fusion = fuse(marked, target, counts_on_strips);
    if (separate_overlaps(marked, fusion)) fusion = fuse(marked, target, counts_on_strips);
    if (may_chain) {
      const Memory memory = assign_memory(marked, target, fusion);
      fusion.chains = Finder({marked, target, fusion, memory}).run();
    }
    if (!std::ranges::all_of(fusion.stored_for_strips,
                             [&](NodeId id) { return is_chained(fusion, id); }))
      continue;
    graph = std::move(marked);
    return fusion;
  }
}

}  // namespace ingot::jit
