#include "runtime/evaluate/loops.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "jit/support/hash.h"
#include "runtime/evaluate/periods.h"
#include "runtime/evaluate/retention.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;

/// A graph with fewer operations is always whole.
constexpr int fewest_steps = 4;
/// If a graph takes this long to compile, a step that has come with another count is a loop's.
constexpr double notable_compile_time = 10e6;
/// One with more operations than this, or that takes longer to compile, is long.
constexpr std::size_t many_steps = 64;
constexpr double long_compile_time = 60e6;
/// The most operations in a piece of several steps.
constexpr int most_in_piece = 256;
constexpr int piece_growth = 4;

/// What is known of a graph, or of a piece or a step of a loop. It may be forgotten at any time.
struct Note {
  std::uint64_t key = 0;
  /// Of a graph or a piece: that it is to be evaluated whole. Of a step: that it is a loop's.
  bool is_settled = false;
  /// Of a step: how many of it the last graph had.
  int repeats = 0;
  /// The time that has been lost by dividing it.
  double debt = 0;
  std::optional<Marker> marker = {};
};

enum class Subject : std::uint8_t { operations, tape, vocabulary, step, piece };

class Notes {
 public:
  explicit Notes(const Device& device) : device_(std::hash<std::string>()(device.name())) {}

  /// The reference lasts until the next call.
  [[nodiscard]] Note& on(Subject subject, std::uint64_t hash) const {
    static constinit std::array<Note, 2048> table;
    const std::uint64_t key = mix(mix(hash, static_cast<int>(subject)), device_);
    Note& note = table[key % table.size()];
    return note.key == key ? note : note = {.key = key};
  }

 private:
  /// Not its address, so that notes displace each other alike in every run.
  std::uint64_t device_;
};

/// What one pass over a walk can tell.
struct Glance {
  explicit Glance(const Walk& walk) {
    for (const Walk::Visit& visit : walk.visits()) {
      const Node& node = *visit.node;
      if (!does_work(node)) continue;
      ++steps;
      operations = mix(operations, std::bit_cast<std::uint64_t>(node.header()));
    }
  }

  int steps = 0;
  std::uint64_t operations = 0;
};

/// The marker of the last loop with such operations comes first, so that the pieces stay the same.
/// It may pass on more than the best one does, so near a memory limit it does not.
std::optional<std::vector<Segment>> find_segments(const Stream& stream, const Notes& notes,
                                                  bool is_unfinished) {
  if (const std::optional<Marker> known = notes.on(Subject::vocabulary, stream.vocabulary()).marker;
      known && !stream.is_short_of_room()) {
    auto segments = stream.divide(*known, is_unfinished);
    if (segments && !stream.are_side_by_side(*segments)) return segments;
  }
  const std::optional<Marker> best = stream.best_marker(is_unfinished);
  if (!best) return std::nullopt;
  auto segments = stream.divide(*best, is_unfinished);
  if (segments && stream.are_side_by_side(*segments)) return std::nullopt;
  notes.on(Subject::vocabulary, stream.vocabulary()).marker = best;
  return segments;
}

/// Notes the step that occurs most, and says whether it has come with other counts.
bool is_known_loop(const Stream& stream, std::span<const Segment> segments, const Notes& notes,
                   bool is_long) {
  std::unordered_map<std::uint64_t, int> counts;
  const Segment* commonest = segments.data();
  for (const Segment& segment : segments) {
    if (++counts[segment.operations] >= counts[commonest->operations]) commonest = &segment;
  }
  const int repeats = counts[commonest->operations];
  // Many a plain expression repeats one or two operations, so those count only at the same sizes.
  const bool is_slight = commonest->end - commonest->begin <= 2;
  Note& note =
      notes.on(Subject::step, is_slight ? stream.exact_hash(commonest->begin, commonest->end)
                                        : commonest->operations);
  note.is_settled |= is_long || (stream.compile_time() >= notable_compile_time &&
                                 note.repeats > 0 && note.repeats != repeats);
  note.repeats = repeats;
  return note.is_settled;
}

/// Consecutive segments that are evaluated together.
struct Piece {
  int begin;
  int end;

  [[nodiscard]] int count() const { return end - begin; }
};

std::vector<Piece> gather_pieces(const Stream& stream, std::span<const Segment> segments,
                                 const Notes& notes) {
  std::vector<Piece> pieces;
  const bool is_short_of_room = stream.is_short_of_room();
  // The segments up to `alike` have the same operations, and those up to `charged` have had their
  // loss added to the debt of a larger piece.
  for (int begin = 0, alike = 0, charged = 0; begin < std::ssize(segments);
       begin = pieces.back().end) {
    const Segment& step = segments[begin];
    while (alike < std::ssize(segments) && segments[alike].operations == step.operations) ++alike;
    const int most =
        is_short_of_room ? 1 : std::min(alike - begin, most_in_piece / (step.end - step.begin));
    int count = 1;
    for (int more = piece_growth; more <= most; count = more, more *= piece_growth) {
      Note& note =
          notes.on(Subject::piece, stream.exact_hash(step.begin, segments[begin + more - 1].end));
      if (!note.is_settled && begin >= charged) {
        note.debt += (piece_growth - 1) * step.penalty;
        note.is_settled = note.debt >= 2 * (least_compile_time + more * step.compile_time);
        charged = begin + more;
      }
      if (!note.is_settled) break;
    }
    pieces.push_back({begin, begin + count});
  }
  return pieces;
}

/// A piece stores what later steps read. In the last steps some of that has no reader yet, so it
/// also stores the held nodes at the places where an earlier step like it had readers.
Pieces nodes_of(const Walk& walk, const Stream& stream, std::span<const Segment> segments,
                std::span<const Piece> pieces) {
  Pieces all;
  std::unordered_map<std::uint64_t, const Segment*> firsts;
  const std::vector<Stream::Step>& steps = stream.steps();
  for (const Piece& piece : pieces) {
    for (const Segment& segment : segments.first(piece.end).subspan(piece.begin))
      firsts.try_emplace(segment.operations, &segment);
    const Segment& last = segments[piece.end - 1];
    const Segment& model = *firsts[last.operations];
    std::vector<NodeRef>& nodes = all.emplace_back();
    for (int k = segments[piece.begin].begin; k < last.end; ++k) {
      const bool is_state = k >= last.begin && walk.is_held(steps[k].id) &&
                            steps[model.begin + (k - last.begin)].last_reader >= model.end;
      if (steps[k].last_reader >= last.end || is_state)
        nodes.emplace_back(*walk.visits()[steps[k].id].node);
    }
  }
  return all;
}

}  // namespace

Pieces pieces_for_results(const Walk& walk, std::span<const NodeId> results) {
  if (walk.visits().size() <= fewest_steps) return {};
  const Device& device = walk.visits().back().node->device();
  const Glance glance(walk);
  // An interpreter compiles nothing, and a dump is to show the graph as it would be fused.
  if (glance.steps < fewest_steps || device.plans_for() == nullptr || !device.has_values())
    return {};
  const Notes notes(device);
  if (notes.on(Subject::operations, glance.operations).is_settled) return {};
  const std::uint64_t tape =
      jit::hash_bytes(walk.tape.data(), walk.tape.size() * sizeof(walk.tape[0]));
  if (notes.on(Subject::tape, tape).is_settled) return {};

  const Stream stream(walk, results);
  const std::optional<std::vector<Segment>> segments = find_segments(stream, notes, false);
  if (!segments) {
    notes.on(Subject::operations, glance.operations).is_settled = true;
    return {};
  }
  const bool is_long =
      stream.steps().size() > many_steps || stream.compile_time() > long_compile_time;
  const bool is_loop = is_known_loop(stream, *segments, notes, is_long);
  const std::vector<Piece> pieces =
      is_loop ? gather_pieces(stream, *segments, notes) : std::vector<Piece>();

  Note& whole = notes.on(Subject::tape, tape);
  for (const Piece& piece : pieces) whole.debt += (*segments)[piece.end - 1].penalty;
  whole.is_settled = pieces.size() <= 1 || whole.debt >= least_compile_time + stream.compile_time();
  if (whole.is_settled) return {};
  Pieces nodes = nodes_of(walk, stream, *segments, pieces);
  // What follows the loop is left to the caller, which knows the form that it wants it in.
  if (std::ranges::count(*segments, segments->back().operations, &Segment::operations) == 1)
    nodes.pop_back();
  return nodes;
}

Pieces pieces_so_far(const Walk& walk, bool wants_all) {
  const auto newest = static_cast<NodeId>(walk.visits().size() - 1);
  const Notes notes(walk.visits()[newest].node->device());
  const Stream stream(walk, {&newest, 1});
  std::optional<std::vector<Segment>> segments = find_segments(stream, notes, true);
  if (!segments) return {};
  // The newest node may not need all of the step before its own.
  do {
    segments->pop_back();
  } while (std::ranges::count(*segments, segments->back().operations, &Segment::operations) == 1);
  is_known_loop(stream, *segments, notes, true);
  std::vector<Piece> pieces = gather_pieces(stream, *segments, notes);
  const int largest = std::ranges::max(pieces, {}, &Piece::count).count();
  const auto last = std::ranges::find(std::views::reverse(pieces), largest, &Piece::count);
  if (!wants_all && pieces.back().end - last->end < largest)
    pieces.erase(last.base(), pieces.end());
  return nodes_of(walk, stream, *segments, pieces);
}

}  // namespace ingot::runtime
