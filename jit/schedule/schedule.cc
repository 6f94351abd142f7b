#include "jit/schedule/schedule.h"

#include <algorithm>

#include "jit/schedule/peel.h"
#include "jit/schedule/strips.h"
#include "jit/schedule/work_items.h"

namespace ingot::jit {
namespace {

using Mode = Loop::Mode;

constexpr std::int64_t most_unrolled_reduction = 32;

/// A stride from which each element costs a cache line or a memory transaction of its own.
constexpr std::int64_t far_stride = 16;
/// From this many instructions for each element, a kernel waits on arithmetic and not on memory.
constexpr double heavy_element = 28;
constexpr double long_element = 128;
/// With more code than this, four copies of it would take too long to compile.
constexpr int long_code = 440;
constexpr std::int64_t jammed_rows = 4;
/// A reduction of rows this long, with fewer instructions for each term, waits on memory.
constexpr std::int64_t streamed_row = 512;
constexpr double light_term = 12;

/// Which loop gets the lanes: 0 for the innermost, 1 for the next, or none of them.
constexpr int no_loop = -1;

class Scheduler {
 public:
  Scheduler(const Fused& fused, const Cluster& cluster, bool in_strips)
      : fused_(fused),
        algebra_(fused.fusion.algebra),
        cluster_(cluster),
        first_(fused.graph[cluster.stored[0]]),
        simd_(fused.target.is_simd()),
        gpu_(fused.target.is_gpu()),
        element_work_(cluster.work / element_count(cluster.shape).estimate()),
        in_strips_(in_strips),
        private_bins_(elements_for_private_bins(fused, cluster)),
        segment_lanes_(segment_lanes(fused.graph, first_, fused.target)),
        domains_(peel(fused, cluster)) {
    for (Domain& domain : domains_) {
      if (in_strips) mark_rows(domain);
      fix_scan(domain);
      domain.split_divided();
      domain.join_contiguous();
      fix_collisions(domain);
      for (const Use& reduction : domain.survey.reductions) {
        longest_ = std::max(longest_, length(reduction));
      }
    }
  }

  std::vector<Schedule> run() {
    if (first_.kind == NodeKind::segment) return {for_segments()};
    // Lanes cannot share the steps of a sweep, or of a scan that is to go one by one.
    const std::optional<SumOrder> order = scans() ? order_of(cluster_.stored[0]) : std::nullopt;
    const int innermost = first_.kind == NodeKind::sweep || (order && order->width == 1) ? 1 : 0;
    std::vector<Schedule> all = {with_lanes_on(innermost)};
    if (!has_reductions() && !scans()) {
      if (can_jam()) all.push_back(jammed());
      return all;
    }
    if (has_reductions() && !scans()) all.push_back(with_lanes_in_reductions());
    const auto loops = order && order->width > 1 ? 0 : std::ssize(domains_[0].nest.loops);
    for (int depth = innermost + 1; depth < std::min<std::int64_t>(loops, 3); ++depth)
      all.push_back(with_lanes_on(depth));
    if (gpu_ && !scans() && longest_ <= short_reduction) all.push_back(by_whole_rows());
    vary_reductions(all);
    if (gpu_ && !scans() && longest_ <= most_unrolled_reduction && can_jam()) {
      all.push_back(jammed());
      all.back().reductions.most_unrolled = most_unrolled_reduction;
    }
    return all;
  }

 private:
  [[nodiscard]] bool has_reductions() const { return longest_ > most_unrolled; }
  [[nodiscard]] bool scans() const { return first_.runs_in_order(); }
  [[nodiscard]] std::optional<SumOrder> order_of(NodeId id) const {
    return fused_.fusion.sum_orders[id];
  }

  /// An extent that varies may be larger than it is in the graph at hand, and cannot be unrolled.
  static std::int64_t likely(Size extent) {
    return extent.is_constant() ? extent.value() : std::max(extent.value(), short_reduction);
  }

  [[nodiscard]] std::int64_t length(const Use& reduction) const {
    return likely(fused_.graph.length(fused_.graph[reduction.node]));
  }

  /// Whether it has enough elements to be worth more code.
  [[nodiscard]] bool is_large() const {
    return element_count(cluster_.shape).value() >= 2 * fused_.target.grain;
  }

  void mark_rows(Domain& domain) const {
    const Range rows = domain.box[row_axis(cluster_)];
    domain.nest.rows = rows;
    if (rows.high > rows.low) domain.nest.loops[0].per_row = 1;
  }

  /// A scan runs in order within its blocks.
  void fix_scan(Domain& domain) const {
    if (!scans()) return;
    Loop& loop =
        *std::ranges::find(domain.nest.loops, domain.nest.index[first_.axis()], &Loop::variable);
    loop.fixed = true;
    if (first_.kind == NodeKind::scan) loop.block = first_.as<ScanAttributes>().block;
  }

  /// Without atomics, the steps of a scatter that may write one element belong to one group.
  void fix_collisions(Domain& domain) const {
    if (first_.kind != NodeKind::scatter || !simd_) return;
    for (Loop& loop : domain.nest.loops)
      loop.fixed = !algebra_.depends_on(domain.survey.addresses[0], loop.variable);
  }

  [[nodiscard]] bool can_jam() const {
    const std::vector<Loop>& loops = domains_[0].nest.loops;
    if (in_strips_ || cluster_.diverges || !is_large() || loops.size() < 2 ||
        !loops.end()[-2].extent.is_constant() ||
        std::min(loops.back().extent.value(), loops.end()[-2].extent.value()) < 4 * jammed_rows)
      return false;
    if (gpu_)
      return !first_.is_indexed_scatter() && shares_rows(fused_.fusion.algebra, domains_[0]);
    return simd_ && first_.kind != NodeKind::scatter && element_work_ >= heavy_element &&
           cluster_.code <= long_code;
  }

  /// A processor's lanes would wait for the longest of their segments, and gather every element.
  /// So they go within a long segment, or along the axes after it, or nowhere.
  [[nodiscard]] Schedule for_segments() const {
    const Size after = element_count(std::span(first_.shape).subspan(first_.axis() + 1));
    const bool is_across = segment_lanes_ == 1 && (!simd_ || likely(after) > most_unrolled);
    return with_lanes_on(is_across ? 0 : no_loop);
  }

  /// A group takes whole rows, so that its lanes share even a short reduction of one.
  Schedule by_whole_rows() {
    repeatable_ = most_unrolled;
    Schedule schedule = with_lanes_on(0);
    repeatable_ = short_reduction;
    return schedule;
  }

  /// Splits a loop of the largest box into runs of a few rows. The rest become a box of their own.
  void take_rows_together(int rows) {
    const Size extent = domains_[0].nest.loops[rows].extent;
    if (extent % jammed_rows != 0) {
      domains_.push_back(domains_[0]);
      domains_.back().narrow(rows, extent - extent % jammed_rows, extent);
      domains_[0].narrow(rows, 0, extent - extent % jammed_rows);
    }
    domains_[0].split(rows, jammed_rows);
  }

  /// Whether it does little but wait for long rows of one large array. A processor's prefetcher
  /// fetches several rows at once much faster than one after another.
  [[nodiscard]] bool streams_rows() const {
    const Domain& domain = domains_[0];
    const auto is_large_read = [&](const Use& read) {
      return fused_.graph[read.node].bytes().value() / 4 >= fused_.target.least_strip_bytes();
    };
    const bool may_stop_early =
        first_.must_store == Reason::partial_any || first_.must_store == Reason::partial_all;
    const auto streams = std::ranges::count_if(cluster_.reads, is_large_read);
    return simd_ && !in_strips_ && !cluster_.diverges && streams > 0 && streams <= 2 &&
           first_.kind != NodeKind::scatter && !may_stop_early &&
           domain.survey.reductions.size() == 1 && longest_ >= streamed_row &&
           element_work_ < light_term * static_cast<double>(longest_) &&
           !domain.nest.loops.empty() && domain.nest.loops.back().extent.is_constant() &&
           domain.nest.loops.back().extent.value() >=
               jammed_rows * fused_.target.busy_groups() / 2 &&
           divisible_loops(domain) == std::ssize(domain.nest.loops);
  }

  [[nodiscard]] Schedule with_lanes_in_reductions() const {
    if (!streams_rows()) return with_lanes_on(no_loop);
    Scheduler together = *this;
    together.take_rows_together(static_cast<int>(domains_[0].nest.loops.size()) - 1);
    return together.with_lanes_on(no_loop);
  }

  /// Makes a few rows of the largest box its innermost loop, which is then unrolled.
  Schedule jammed() {
    const int rows = static_cast<int>(domains_[0].nest.loops.size()) - 2;
    take_rows_together(rows);
    std::swap(domains_[0].nest.loops[rows + 1], domains_[0].nest.loops[rows + 2]);
    jammed_ = true;
    return with_lanes_on(0);
  }

  void vary_reductions(std::vector<Schedule>& all) const {
    const auto vary = [&](const auto& applies, const auto& change) {
      if (std::ranges::none_of(domains_[0].survey.reductions, applies)) return;
      for (Schedule variant : std::vector(all)) {
        change(variant.reductions);
        all.push_back(std::move(variant));
      }
    };
    vary(
        [&](const Use& use) {
          return length(use) > most_unrolled && length(use) <= most_unrolled_reduction;
        },
        [](ReductionStyle& style) { style.most_unrolled = most_unrolled_reduction; });
    vary(
        [&](const Use& use) {
          return fused_.graph[use.node].reduced_axes().size() > 1 && !order_of(use.node);
        },
        [](ReductionStyle& style) { style.joined = false; });
    vary(
        [&](const Use& use) {
          return length(use) > most_unrolled && !innermost_loop(domains_[0], use);
        },
        [](ReductionStyle& style) { style.lanes_inside = true; });
  }

  /// The last loop that a reduction depends on, or -1; or nothing if it lies in another reduction.
  [[nodiscard]] std::optional<int> innermost_loop(const Domain& domain,
                                                  const Use& reduction) const {
    const std::vector<Loop>& loops = domain.nest.loops;
    int last = -1;
    for (const Index axis : reduction.index) {
      for (const Index variable : algebra_.variables(axis)) {
        const auto loop = std::ranges::find(loops, variable, &Loop::variable);
        if (loop == loops.end()) return std::nullopt;
        last = std::max(last, static_cast<int>(loop - loops.begin()));
      }
    }
    return last;
  }

  /// How many outer loops groups may divide. Dividing a later one would repeat a long reduction.
  [[nodiscard]] int divisible_loops(const Domain& domain) const {
    int count = static_cast<int>(domain.nest.loops.size());
    for (const Use& reduction : domain.survey.reductions) {
      if (length(reduction) <= repeatable_) continue;
      count = std::min(count, innermost_loop(domain, reduction).value_or(count) + 1);
    }
    return count;
  }

  /// The consecutive elements that each work-item takes of a scan along this loop.
  [[nodiscard]] int scan_run(const Loop& scan) const {
    if (const std::optional<SumOrder> order = order_of(cluster_.stored[0])) return order->run;
    const int run = cluster_.widest > 4 ? 2 : 4;
    return is_multiple(scan.extent, run) && scan.block % run == 0 && scan.extent != run ? run : 1;
  }

  /// Orders the loops and sets their modes. Returns the lane loop, or -1.
  int arrange(Domain& domain, int depth) const {
    std::vector<Loop>& loops = domain.nest.loops;
    int last = static_cast<int>(loops.size()) - 1;
    if (scans()) {
      std::ranges::stable_partition(loops, [](const Loop& loop) { return !loop.fixed; });
      if (depth > 0) {
        --last, --depth;
      } else if (gpu_ && first_.kind == NodeKind::scan) {
        widen_scan(domain, scan_run(domain.nest.loops.back()));
      }
    } else if (!gpu_ || jammed_ || has_reductions()) {
      // Unrolling steps that may collide would change the order in which they add.
      for (std::int64_t copies = 1; last > 0 && !loops[last].fixed &&
                                    (copies *= likely(loops[last].extent)) <= most_unrolled;
           --last) {
        loops[last].mode = Mode::unrolled;
      }
    }
    if (depth == no_loop || last < 0) return -1;
    const auto chosen = loops.begin() + std::max(last - depth, 0);
    std::rotate(chosen, chosen + 1, loops.begin() + last + 1);
    loops[last].mode = Mode::lanes;
    return last;
  }

  /// Moves the loop along which some read is contiguous next to the lane loop, and tiles the two.
  bool tile(Domain& domain, int lane) const {
    std::vector<Loop>& loops = domain.nest.loops;
    if (in_strips_ || lane < 0 || loops[lane].extent.value() < warp || has_reductions())
      return false;
    if (gpu_ && (jammed_ || private_bins_ > 0)) return false;
    if (std::ranges::any_of(loops, &Loop::fixed)) return false;
    const std::int64_t side = !simd_ ? warp : cluster_.widest > 4 ? 64 : 96;
    for (int across = lane - 1; across >= 0; --across) {
      const auto crosses_tile = [&](Index address) {
        return is_transposed(algebra_, address, loops[lane].variable, loops[across].variable);
      };
      if (loops[across].extent.value() < warp ||
          std::ranges::none_of(domain.survey.addresses, crosses_tile))
        continue;
      std::rotate(loops.begin() + across, loops.begin() + across + 1, loops.begin() + lane);
      for (int k = 0; k <= lane; ++k) loops[k].block = k < lane - 1 ? 1 : side;
      domain.nest.tile = lane - 1;
      domain.nest.flat_tile = gpu_;
      return true;
    }
    return false;
  }

  /// Neighbouring work-items take neighbouring elements, whatever rows they fall in.
  void fill_lanes(Domain& domain, int& lane) const {
    const std::vector<Loop>& loops = domain.nest.loops;
    const std::int64_t elements = jammed_ ? 2 * warp : fused_.target.group_size;
    while (lane > 0 && loops[lane].extent.value() < elements && !loops[lane].fixed &&
           divisible_loops(domain) != lane) {
      domain.join(--lane);
      domain.nest.loops[lane].mode = Mode::lanes;
    }
  }

  /// Enough lanes to fill a register with the narrowest type, and two to four with the widest:
  /// independent registers hide each other's latency.
  [[nodiscard]] int simd_lanes(std::int64_t extent, std::int64_t copies) const {
    const int bytes = fused_.target.vector_bytes;
    const int per_register = bytes / cluster_.widest;
    // Each register is another copy of the code, and a long kernel on few elements would not repay
    // it. A plan for many shapes leaves more to the plan that a hot one will earn.
    const double long_kernel = fused_.graph.is_general ? heavy_element : long_element;
    const bool mostly_compiling = !has_reductions() && element_work_ >= long_kernel && !is_large();

    if (jammed_) return std::max(per_register, 4);
    // More lanes would wait on the slowest of them, and a loop's state would not fit the registers.
    if (cluster_.diverges)
      return static_cast<int>(std::clamp<std::int64_t>(power_of_two_above(extent), 4,
                                                       std::clamp(2 * per_register, 4, 64)));
    // Unrolled steps hide each other's latency too.
    const int most = mostly_compiling                      ? 1
                     : cluster_.code * copies <= long_code ? 4
                     : copies > 1                          ? 1
                                                           : 2;
    const int least = std::min(element_work_ >= heavy_element ? 4 : 2, most);
    const int lanes =
        std::clamp(bytes / cluster_.narrowest, least * per_register, most * per_register);
    return static_cast<int>(
        std::clamp<std::int64_t>(power_of_two_above(extent), 4, std::clamp(lanes, 4, 64)));
  }

  /// The lanes that suit the order of a scan, or of the sums that lie outside the lane loop; or 1.
  [[nodiscard]] int ordered_width(const Domain& domain, int lane) const {
    if (scans()) return order_of(cluster_.stored[0]).value_or(SumOrder()).width;
    int width = 1;
    for (const Use& reduction : domain.survey.reductions) {
      const std::optional<SumOrder> order = order_of(reduction.node);
      if (order && (lane < 0 || innermost_loop(domain, reduction).value_or(-1) < lane))
        width = std::max(width, order->width);
    }
    return width;
  }

  [[nodiscard]] int choose_lanes(const Domain& domain, int lane) const {
    const std::vector<Loop>& loops = domain.nest.loops;
    if (segment_lanes_ > 1) return segment_lanes_;
    if (lane < 0 && !has_reductions()) return 1;
    const bool reduces_on_lanes = lane < 0 || divisible_loops(domain) <= lane;
    const std::int64_t extent =
        std::max(lane < 0 ? 1 : likely(loops[lane].extent), reduces_on_lanes ? longest_ : 1);
    const int width = ordered_width(domain, lane);
    if (simd_ && width > 1)
      return static_cast<int>(
          std::min<std::int64_t>(width, power_of_two_above(std::max(extent, longest_))));
    std::int64_t copies = 1;
    for (const Loop& loop : loops) copies *= loop.mode == Mode::unrolled ? loop.extent.value() : 1;
    if (!gpu_) return simd_ ? simd_lanes(extent, copies) : 1;
    const Target& target = fused_.target;
    const auto is_serial = [&](const Use& reduction) {
      const std::optional<SumOrder> order = order_of(reduction.node);
      return order && order->width == 1;
    };
    if (lane < 0 && std::ranges::all_of(domain.survey.reductions, is_serial))
      return std::min(target.least_group_size, target.group_size);
    if (reduces_on_lanes || loops[lane].fixed) {
      if (width > 1 && (scans() || extent <= std::max(longest_, short_reduction))) return width;
      std::int64_t rows = 1;
      for (const Loop& loop : loops) {
        if (loop.mode != Mode::unrolled)
          rows *= (loop.mode == Mode::lanes ? loop.groups() : loop.extent).value();
      }
      const bool in_blocks = lane >= 0 && loops[lane].block > 0;
      return lanes_for_rows(target, rows, in_blocks ? loops[lane].block : extent, scans());
    }
    if (lane == 0 || domain.nest.tile >= 0) return target.group_size;
    return lanes_for_stretch(target, extent / (elements_each() / (jammed_ ? jammed_rows : 1)));
  }

  /// Enough for each work-item to move 16 bytes of the narrowest type, or 4 elements.
  [[nodiscard]] int elements_each() const {
    const bool is_long = has_reductions() && !jammed_ && element_work_ >= long_element;
    return is_long ? 1 : std::max(16 / cluster_.narrowest, 4);
  }

  [[nodiscard]] std::int64_t group_elements(int lanes, bool has_lane_loop) const {
    if (!gpu_)
      return power_of_two_above(
          static_cast<std::int64_t>(static_cast<double>(fused_.target.grain) / element_work_));
    return std::max<std::int64_t>(
        {has_lane_loop ? lanes * elements_each() : 1, private_bins_,
         4 * (element_count(cluster_.shape).value() / fused_.target.most_groups)});
  }

  /// Gives each group about `elements`: whole inner loops, and a block of the next.
  void divide_among_groups(Domain& domain, std::int64_t elements, int lanes) const {
    const int divisible = divisible_loops(domain);
    for (int k = static_cast<int>(domain.nest.loops.size()) - 1; k >= 0; --k) {
      Loop& loop = domain.nest.loops[k];
      const std::int64_t taken = loop.fixed && loop.block > 0 ? loop.block : likely(loop.extent);
      if (k < divisible && !loop.fixed && loop.mode != Mode::unrolled &&
          (k == 0 || taken > elements)) {
        const std::int64_t unit = loop.mode == Mode::lanes ? lanes : 1;
        loop.block = ceil_divide(elements, unit) * unit;
      }
      elements = std::max<std::int64_t>(elements / taken, 1);
    }
  }

  /// Whether a border is better off with no lanes: it would fill them one by one, or is too small
  /// to repay their code.
  [[nodiscard]] bool is_slim(const Domain& domain, int lane, int lanes) const {
    if (!simd_ || lane < 0 || has_reductions() || scans() || domain.nest.tile >= 0) return false;
    const Index variable = domain.nest.loops[lane].variable;
    const auto is_scattered = [&](Index address) {
      return !algebra_.is_linear_in(address, variable) ||
             std::abs(algebra_.factor(address, variable).value()) >= far_stride;
    };
    const std::int64_t times = element_count(cluster_.shape).value() / domain.size();
    return times >= 16 * lanes ||
           (times >= lanes && std::ranges::any_of(domain.survey.addresses, is_scattered));
  }

  [[nodiscard]] Schedule with_lanes_on(int depth) const {
    Schedule schedule = {.nests = {}, .jammed = jammed_, .private_bins = private_bins_ > 0};
    for (Domain domain : domains_) {
      int lane = arrange(domain, depth);
      const bool tiled = tile(domain, lane);
      if (gpu_ && !tiled) fill_lanes(domain, lane);
      if (schedule.nests.empty()) schedule.lanes = choose_lanes(domain, lane);
      if (!schedule.nests.empty() && is_slim(domain, lane, schedule.lanes))
        domain.nest.loops[lane].mode = Mode::serial;
      if (!tiled && !in_strips_)
        divide_among_groups(domain, group_elements(schedule.lanes, lane >= 0), schedule.lanes);
      schedule.nests.push_back(std::move(domain.nest));
    }
    return schedule;
  }

  const Fused& fused_;
  const IndexAlgebra& algebra_;
  const Cluster& cluster_;
  const GraphNode& first_;
  bool simd_;
  bool gpu_;
  double element_work_;
  bool in_strips_;
  /// If not 0, the elements that a group adds into bins of its own.
  std::int64_t private_bins_;
  int segment_lanes_;
  std::vector<Domain> domains_;
  /// The length of the longest reduction.
  std::int64_t longest_ = 0;
  /// That of the longest which several groups may each compute.
  std::int64_t repeatable_ = short_reduction;
  bool jammed_ = false;
};

}  // namespace

Size Schedule::groups() const {
  if (tiles) return tiles->groups;
  Size count = 0;
  for (const Nest& nest : nests) count += nest.groups();
  return nests[0].rows ? Size(1) : count;
}

bool is_transposed(const IndexAlgebra& algebra, Index address, Index lanes, Index across) {
  const std::int64_t near = std::abs(algebra.factor(address, across).value());
  return algebra.is_linear_in(address, lanes) && algebra.is_linear_in(address, across) &&
         std::abs(algebra.factor(address, lanes).value()) >= far_stride && near > 0 &&
         near <= most_unrolled;
}

std::vector<Schedule> schedules(const Fused& fused, const Cluster& cluster, bool in_strips) {
  if (!cluster.tiling) return Scheduler(fused, cluster, in_strips).run();
  // On a processor, the lanes are those that a sum along a row needs.
  const Target& target = fused.target;
  return {{.lanes = target.is_simd() ? target.vector_bytes / 2 : target.group_size,
           .nests = {},
           .tiles = choose_tiles(fused, cluster)}};
}

bool suits_strips(const Fused& fused, const std::vector<Domain>& domains) {
  for (const Domain& domain : domains) {
    for (const Use& reduction : domain.survey.reductions) {
      if (fused.graph.length(fused.graph[reduction.node]) > short_reduction) return false;
    }
  }
  const std::vector<Loop>& loops = domains[0].nest.loops;
  return std::ranges::none_of(domains[0].survey.addresses, [&](Index address) {
    return std::ranges::any_of(loops, [&](const Loop& across) {
      return is_transposed(fused.fusion.algebra, address, loops.back().variable, across.variable);
    });
  });
}

}  // namespace ingot::jit
