#include "runtime/evaluate/periods.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/evaluate/retention.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;

// Nanoseconds, on a processor.
constexpr double compile_time_of_instruction = 1e5;
constexpr double time_of_evaluation = 1500;
constexpr double time_of_vector_instruction = 0.15;
constexpr double vector_bytes = 64;
constexpr double time_of_cached_byte = 0.05;
constexpr double time_of_far_byte = 0.2;
constexpr double cache_bytes = 4 << 20;

/// A loop's code is weighed against running this many of its operations.
constexpr double likely_steps = 40'000;
constexpr int longest_marker = 32;
/// A value may have so many elements whatever it is made from.
constexpr std::int64_t reasonable_size = 1 << 24;

}  // namespace

std::uint64_t token_of(const Node& node) {
  return mix(1, std::bit_cast<std::uint64_t>(node.header()));
}

Stream::Stream(const Walk& walk, std::span<const NodeId> results) : walk_(walk) {
  const auto node_of = [&](const Step& step) -> const Node& {
    return *walk.visits()[step.id].node;
  };
  std::vector<std::pair<std::int32_t, NodeId>> order;
  const std::uint32_t base = walk.visits()[results[0]].node->serial();
  for (NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Node& node = *walk.visits()[id].node;
    if (does_work(node)) order.emplace_back(node.serial() - base, id);
  }
  // They are in a few long runs, on which the unstable sort is at its worst.
  std::ranges::stable_sort(order);
  steps_.reserve(order.size());
  std::uint64_t seen = 0;
  for (const auto [serial, id] : order) {
    Step& step = steps_.emplace_back(Step{id});
    const Node& node = node_of(step);
    const bool updates = node.kind() == jit::NodeKind::scatter;
    step.bytes = static_cast<double>((updates ? *node.operands()[1] : node).bytes());

    constexpr std::uint64_t radix = 0x2545f4914f6cdd1d;
    hashes_.push_back(hashes_.back() * radix + token_of(node));
    powers_.push_back(powers_.back() * radix);
    const std::uint64_t bit = std::uint64_t{1} << token_of(node) % 64;
    vocabulary_ |= std::exchange(seen, seen | bit) & bit;
    compile_times_.push_back(compile_times_.back() +
                             std::min(cost_of(node), 80) * compile_time_of_instruction);
    run_times_.push_back(run_times_.back() +
                         step.bytes / vector_bytes * cost_of(node) * time_of_vector_instruction);
  }
  find_readers(results);
}

void Stream::find_readers(std::span<const NodeId> results) {
  const int count = static_cast<int>(steps_.size());
  const auto nodes = static_cast<NodeId>(walk_.visits().size());
  step_of_.resize(nodes, -1);
  for (int k = 0; k < count; ++k) step_of_[steps_[k].id] = k;

  std::vector<std::int64_t> largest_read(nodes);
  for (NodeId id = 0; id < nodes; ++id) {
    const bool works = step_of_[id] >= 0;
    if (!works) largest_read[id] = distinct_elements(*walk_.visits()[id].node);
    for (const std::int64_t operand : walk_.operands(id)) {
      largest_read[id] =
          reads_with(*walk_.visits()[id].node, largest_read[id], largest_read[operand]);
      const int read = step_of_[operand];
      if (!works) step_of_[id] = read;
      if (works && read >= 0)
        steps_[read].last_reader = std::max(steps_[read].last_reader, step_of_[id]);
    }
  }
  for (Step& step : steps_) {
    if (walk_.visits()[step.id].node->kind() == jit::NodeKind::gather)
      step.gathered = step_of_[walk_.operands(step.id)[0]];
  }
  for (const NodeId id : results) {
    if (step_of_[id] >= 0) steps_[step_of_[id]].last_reader = count;
  }

  // Whether each node leads to a reduction, and whether only small slices of it are needed.
  std::vector<bool> is_reduced(nodes);
  std::vector<bool> is_sliced(nodes, true);
  for (const NodeId id : results) is_sliced[id] = false;
  for (NodeId id = nodes; id-- > 0;) {
    const Node& node = *walk_.visits()[id].node;
    for (const std::int64_t operand : walk_.operands(id)) {
      if (is_reduced[id] || node.kind() == jit::NodeKind::reduce) is_reduced[operand] = true;
      const bool slices = node.is_view() && 4 * node.size() <= walk_.visits()[operand].node->size();
      if (!is_sliced[id] && !slices) is_sliced[operand] = false;
    }
  }
  may_end_.resize(count + 1, true);
  for (int k = 0, barred_to = -1; k < count; ++k) {
    may_end_[k] = k > barred_to;
    const NodeId id = steps_[k].id;
    const Node& node = *walk_.visits()[id].node;
    const bool is_huge = is_swollen(node, largest_read[id]) &&
                         (is_sliced[id] || (is_reduced[id] && largest_read[id] > 1) ||
                          node.size() > reasonable_size);
    if (is_huge && steps_[k].last_reader < count)
      barred_to = std::max(barred_to, steps_[k].last_reader);
  }
}

bool Stream::is_short_of_room() const {
  constexpr int few = 8;
  const auto room = static_cast<double>(walk_.visits().back().node->device().pool().room());
  return std::ranges::any_of(steps_, [&](const Step& step) { return few * step.bytes > room; });
}

std::uint64_t Stream::hash(int begin, int end) const {
  return hashes_[end] - hashes_[begin] * powers_[end - begin];
}

std::uint64_t Stream::exact_hash(int begin, int end) const {
  std::uint64_t all = hash(begin, end);
  for (int k = begin; k < end; ++k) {
    // Each step starts afresh, so that the processor can work on several at once.
    std::uint64_t total = k - begin;
    for (const std::int64_t word : walk_.visits()[steps_[k].id].node->attribute_words())
      total = mix(total, word);
    for (const std::int64_t id : walk_.operands(steps_[k].id)) {
      const Node& operand = *walk_.visits()[id].node;
      for (const std::int64_t extent : operand.shape()) total = mix(total, extent);
      if (step_of_[id] < begin) continue;
      total = mix(total, step_of_[id] - begin);
      if (!operand.is_view()) continue;
      for (const std::int64_t word : operand.attribute_words()) total = mix(total, word);
    }
    all = mix(all, total);
  }
  return all;
}

/// Those that end at these places, where they may, and one more if any steps are left.
std::vector<Segment> Stream::segments_at(std::span<const int> ends) const {
  std::vector<Segment> segments;
  segments.reserve(ends.size() + 1);
  const auto add = [&](int end) {
    const int begin = segments.empty() ? 0 : segments.back().end;
    if (begin == end || !may_end_[end]) return;
    double bytes = 0;
    double compile_time = compile_times_[end] - compile_times_[begin];
    for (int k = begin; k < end; ++k) {
      if (steps_[k].last_reader >= end) bytes += steps_[k].bytes;
      // What a gather reads is computed lane by lane, unless it is in memory.
      if (steps_[k].gathered >= begin) compile_time += least_compile_time;
    }
    const double traffic = bytes * (bytes > cache_bytes ? time_of_far_byte : time_of_cached_byte);
    // Arithmetic hides some of the traffic.
    const double hidden = std::min((run_times_[end] - run_times_[begin]) / 2, 0.9 * traffic);
    segments.push_back(
        {begin, end, hash(begin, end), compile_time, time_of_evaluation + traffic - hidden});
  };
  std::ranges::for_each(ends, add);
  add(static_cast<int>(steps_.size()));
  return segments;
}

double Stream::score(std::span<const Segment> segments) {
  std::vector<const Segment*> sorted;
  sorted.reserve(segments.size());
  for (const Segment& segment : segments) sorted.push_back(&segment);
  std::ranges::sort(sorted, {}, &Segment::operations);
  double code = 0;
  double all_code = 0;
  double plans = 0;
  // Of the segments that repeat an earlier one, since the loop will go on as those do.
  double penalty = 0;
  int steps = 0;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    const Segment& segment = *sorted[k];
    all_code += segment.compile_time;
    if (k > 0 && segment.operations == sorted[k - 1]->operations) {
      penalty += segment.penalty;
      steps += segment.end - segment.begin;
    } else {
      code += segment.compile_time;
      plans += least_compile_time;
    }
  }
  if (steps == 0 || code > 0.6 * all_code) return HUGE_VAL;
  return code + plans + likely_steps * penalty / steps;
}

std::optional<std::vector<Segment>> Stream::divide(Marker marker, bool is_unfinished) const {
  std::vector<int> ends;
  for (int end = marker.length; end <= std::ssize(steps_); ++end) {
    if (hash(end - marker.length, end) == marker.hash) ends.push_back(end - marker.overhang);
  }
  std::vector<Segment> segments = segments_at(ends);
  if (segments.empty() ||
      std::isinf(score(std::span(segments).first(segments.size() - is_unfinished))))
    return std::nullopt;
  return segments;
}

bool Stream::are_side_by_side(std::span<const Segment> segments) const {
  constexpr std::size_t most_steps = 600;
  constexpr double slight_bytes = 256 << 10;
  if (steps_.size() > most_steps) return false;
  // What is made before each step, and is read by that or a later one.
  std::vector<double> passed(steps_.size() + 2);
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    passed[k + 1] += steps_[k].bytes;
    passed[std::max<std::size_t>(steps_[k].last_reader + 1, k + 1)] -= steps_[k].bytes;
  }
  std::partial_sum(passed.begin(), passed.end(), passed.begin());
  std::map<const Storage*, std::int64_t> inputs;
  for (const Walk::Visit& visit : walk_.visits()) {
    if (const Placement* const placement = visit.node->placement())
      inputs[placement->storage.get()] =
          std::max(inputs[placement->storage.get()], visit.node->bytes());
  }
  double read = 0;
  for (const auto& [storage, bytes] : inputs) read += static_cast<double>(bytes);
  const double usual =
      std::max({read, passed[steps_.size()], passed[segments[0].end], slight_bytes});
  int alike = 0;
  int independent = 0;
  for (std::size_t k = 1; k < segments.size(); ++k) {
    const Segment& before = segments[k - 1];
    if (before.operations != segments[k].operations) continue;
    alike += before.end - before.begin;
    const Step& last = steps_[before.end - 1];
    if (last.last_reader >= segments[k].end && 4 * last.bytes > slight_bytes)
      independent += before.end - before.begin;
  }
  if (2 * independent > alike && 2 * alike < std::ssize(steps_)) return true;
  return std::ranges::any_of(segments,
                             [&](const Segment& each) { return passed[each.end] > 1.25 * usual; });
}

std::optional<Marker> Stream::best_marker(bool is_unfinished) const {
  const int count = static_cast<int>(steps_.size());
  std::optional<Marker> best;
  double lowest = HUGE_VAL;
  const auto consider = [&](Marker marker, std::vector<int> ends) {
    for (int& end : ends) end -= marker.overhang;
    const std::vector<Segment> segments = segments_at(ends);
    const double own = score(std::span(segments).first(segments.size() - is_unfinished));
    if (own < lowest) std::tie(lowest, best) = std::pair(own, marker);
  };
  // For each place, how often the last marker to be tried there occurs.
  std::vector<std::size_t> occurrences(count + 1);
  for (int length = 1; length <= longest_marker; length *= 2) {
    std::vector<std::pair<std::uint64_t, int>> places;
    for (int end = length; end <= count; ++end) places.emplace_back(hash(end - length, end), end);
    std::ranges::sort(places);
    std::vector<int> ends;
    for (std::size_t k = 0; k < places.size(); ++k) {
      ends.push_back(places[k].second);
      if (k + 1 < places.size() && places[k + 1].first == places[k].first) continue;
      if (ends.size() > 1 && ends.size() != occurrences[ends[0]]) {
        consider({length, places[k].first}, ends);
        if (length == 2) consider({length, places[k].first, 1}, ends);
      }
      for (const int end : ends) occurrences[end] = ends.size();
      ends.clear();
    }
  }
  return best;
}

}  // namespace ingot::runtime
