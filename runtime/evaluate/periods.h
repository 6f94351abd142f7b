// Finds the loop that made a graph. In the order in which they were made, the nodes of a loop are
// the same few operations over and over:
//
//   sin mul sub mul add | sin mul sub mul add | sin mul sub mul add | abs max
//
// A marker is a short run of operations, such as "mul add". Dividing the nodes after each place
// where it occurs gives segments, and the best marker is the one that leaves the least distinct
// code to compile and the fewest bytes to pass on. The segments need not all be alike, so a body
// may have branches and inner loops.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/graph/walk.h"

namespace ingot::runtime {

/// Times are in nanoseconds, and are estimates from the nodes alone.
struct Segment {
  /// Its steps.
  int begin;
  int end;
  /// Equal for segments with the same operations.
  std::uint64_t operations;
  double compile_time;
  /// What it costs to run it by itself, and not fused with the next.
  double penalty;
};

/// What it takes to compile any plan at all.
inline constexpr double least_compile_time = 3e6;

struct Marker {
  int length;
  std::uint64_t hash;
  /// How many of its operations come after the division. A step may end in many like parts, and be
  /// known only by how the next one starts.
  int overhang = 0;
};

/// The nodes of a walk that do work, in the order in which they were made.
class Stream {
 public:
  struct Step {
    jit::NodeId id;
    /// The last step that reads it. For a result, that is past the end.
    int last_reader = -1;
    /// For a gather, the step that it reads from.
    int gathered = -1;
    double bytes = 0;
  };

  /// `results` are the nodes that the walk is for.
  Stream(const Walk& walk, std::span<const jit::NodeId> results);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] double compile_time() const { return compile_times_.back(); }
  /// Equal for streams that repeat the same kinds of operation, however often.
  [[nodiscard]] std::uint64_t vocabulary() const { return vocabulary_; }
  /// Whether the memory limit leaves room for only a few of its values.
  [[nodiscard]] bool is_short_of_room() const;
  /// Equal for runs of steps that would have the same plan.
  [[nodiscard]] std::uint64_t exact_hash(int begin, int end) const;

  /// Nothing unless it leaves at most about half of the code. If the stream `is_unfinished`, its
  /// last segment does not count.
  [[nodiscard]] std::optional<std::vector<Segment>> divide(Marker marker, bool is_unfinished) const;
  /// Whether the segments of a short stream of large arrays are the like parts of one step, such as
  /// a field's components, and no loop. They then pass on far more than the stream reads or gives,
  /// or do not read each other and are the lesser part of it.
  [[nodiscard]] bool are_side_by_side(std::span<const Segment> segments) const;
  [[nodiscard]] std::optional<Marker> best_marker(bool is_unfinished) const;

 private:
  void find_readers(std::span<const jit::NodeId> results);
  [[nodiscard]] std::uint64_t hash(int begin, int end) const;
  [[nodiscard]] std::vector<Segment> segments_at(std::span<const int> ends) const;
  /// Infinite if they are no loop.
  [[nodiscard]] static double score(std::span<const Segment> segments);

  const Walk& walk_;
  std::vector<Step> steps_;
  /// For each node: its step, that of the node that it is a view of, or -1.
  std::vector<int> step_of_;
  /// Whether a segment may end before each step. It may not if that would store a huge value.
  std::vector<bool> may_end_;
  // Each of these is of the steps before a position.
  std::vector<std::uint64_t> hashes_ = {0};
  std::vector<std::uint64_t> powers_ = {1};
  std::vector<double> compile_times_ = {0};
  std::vector<double> run_times_ = {0};
  std::uint64_t vocabulary_ = 0;
};

/// The same for a node and for one that was made by the same line of a loop.
std::uint64_t token_of(const Node& node);

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

}  // namespace ingot::runtime
