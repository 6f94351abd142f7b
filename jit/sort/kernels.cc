// Both kernels copy a tile to scratch with neighbouring lanes on neighbouring elements, reorder it
// there with each lane on `items` consecutive cells, and copy it out as it came in.
//
// Merging follows the merge path: the first d elements of the merge of two runs are the first i of
// the left and the first d - i of the right, and a search finds i. So each group, and each lane
// within it, can produce its own stretch of the result. Ties go to the left, which is stable.
#include "jit/sort/kernels.h"

#include <array>
#include <bit>

#include "jit/kernel/value.h"
#include "jit/sort/keys.h"

namespace ingot::jit {
namespace {

/// A search in memory probes 2^5 places at once. More would read more than the merge itself does.
constexpr int probe_bits = 5;
constexpr int probes = 1 << probe_bits;

Value min(Value a, auto b) { return apply(Op::minimum, a, b); }
Value max(Value a, auto b) { return apply(Op::maximum, a, b); }
Value quotient(Value a, auto b) { return apply(Op::quotient, a, b); }

int ceil_log2(std::int64_t n) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n - 1)));
}

/// The position is null in a sort that has none.
struct Element {
  Value key;
  Value position;
};

/// Two sorted runs that meet at `middle`, and how many elements of their merge come before the
/// stretch in question.
struct Path {
  Value begin;
  Value middle;
  Value end;
  Value skipped;

  /// The stretch starts in the left run somewhere from `low` to `high`.
  [[nodiscard]] Value low() const { return begin + max(skipped - (end - middle), 0); }
  [[nodiscard]] Value high() const { return min(begin + skipped, middle); }
  /// Where it then starts in the right run.
  [[nodiscard]] Value right_of(Value left) const { return begin + middle + skipped - left; }
};

class SortKernel {
 public:
  explicit SortKernel(const SortRound& round)
      : pass_(round),
        keys_(round.type, round.descending, !round.with_positions),
        builder_(round.lanes, round.index_type) {
    builder_.buffer({keys_.type(), Access::read});
    builder_.buffer({round.index_type, Access::read});
    builder_.buffer({keys_.type(), Access::write});
    builder_.buffer({round.is_last() ? int64 : round.index_type, Access::write});
    tile_keys_ = builder_.buffer({keys_.type(), Access::scratch, round.scratch_cells()});
    tile_positions_ = builder_.buffer({round.index_type, Access::scratch, round.scratch_cells()});
  }

  BuiltKernel run() && {
    pass_.merges ? merge_runs() : sort_tiles();
    BuiltKernel built = builder_.finish(0);
    for (Argument& argument : built.arguments) argument = {.size = parameters_[argument.scalar]};
    return built;
  }

 private:
  /// A group sorts several short rows, or one tile of a long one.
  void sort_tiles() {
    const Value levels = parameter(ceil_log2(pass_.span / pass_.items));
    const Value tiles = parameter(pass_.groups_per_row());
    const Value band = quotient(builder_.group(), tiles);
    const Value tile = builder_.group() - band * tiles;
    const Value first_row = band * (pass_.lanes >> levels);
    const Value rows = min(pass_.lanes >> levels, parameter(pass_.rows) - first_row);
    const Value start = tile * pass_.tile();
    const Value columns = min(parameter(pass_.length) - start, pass_.tile());
    const Value stride = parameter(pass_.stride);
    const Value origin = parameter(pass_.offset) + first_row * stride + start;

    // Each row is padded to a span. The padding comes last in it, and so stays last.
    copy_in([&](Value cell) {
      const Value row = quotient(cell, pass_.items) >> levels;
      const Value column = cell - row * (pass_.items << levels);
      const Element element = read(origin + min(row, rows - 1) * stride + min(column, columns - 1));
      return Element{select(column < columns, element.key, keys_.last()),
                     pass_.is_first ? start + column : element.position};
    });
    sort_within_lanes();

    // Runs stop growing once they hold all that is kept. From then on, each level halves the lanes
    // that have work.
    const Value widest = parameter(ceil_log2(ceil_divide(pass_.kept, pass_.items)));
    if (pass_.span > pass_.items) {
      const RegionId loop = builder_.open(Code::loop, Builder::root, {number(0), levels}, 1);
      const Value level = builder_.counter(loop);
      const Value run = pass_.items << min(level, widest);
      const Value width = min(level + 1, widest);
      merge_in_scratch(loop, pass_.lanes >> (level + 1) << width, [&](Value lane) {
        const Value begin = (lane >> width) * (2 * run);
        return Path{begin, begin + run, begin + 2 * run, (lane & ((1 << width) - 1)) * pass_.items};
      });
      wait_for(loop);
    }

    const Value kept = parameter(pass_.kept);
    const Value each = min(kept, columns);
    copy_out(first_row * parameter(pass_.written_length()) + tile * kept, rows * each,
             [&](Value k) { return k + quotient(k, each) * ((pass_.items << widest) - each); });
  }

  /// A group produces one tile of the merge of two runs.
  void merge_runs() {
    const Value tiles = parameter(pass_.groups_per_row());
    const Value row = quotient(builder_.group(), tiles);
    const Value tile = builder_.group() - row * tiles;
    const Value tiles_per_pair = parameter(ceil_divide(pass_.kept, pass_.tile()));
    const Value pair = quotient(tile, tiles_per_pair);
    const Value length = parameter(pass_.length);
    const Value run = parameter(pass_.span / 2);
    const Value kept = parameter(pass_.kept);

    const Value row_end = (row + 1) * length;
    const Value begin = row * length + pair * 2 * run;
    const Value middle = min(begin + run, row_end);
    const Value end = min(middle + run, row_end);
    const Value skipped = (tile - pair * tiles_per_pair) * pass_.tile();
    const Value count = min(min(end - begin, kept) - skipped, pass_.tile());
    const Path path = {begin, middle, end, skipped};
    const auto [left, left_end] = search_in_memory({path, {begin, middle, end, skipped + count}});
    const Value lefts = left_end - left;

    copy_in([&](Value cell) {
      const Value k = min(cell, count - 1);
      return read(k + select(k < lefts, left, path.right_of(left) - lefts));
    });
    wait_for(merge_in_scratch(
        Builder::root, quotient(count + (pass_.items - 1), pass_.items),
        [&](Value lane) { return Path{number(0), lefts, count, lane * pass_.items}; }));
    copy_out(row * parameter(pass_.written_length()) + pair * kept + skipped, count,
             [](Value k) { return k; });
  }

  /// Where two stretches start in the left run. Each round finds one digit of both answers: it is
  /// the number of probes that fall short.
  std::array<Value, 2> search_in_memory(const std::array<Path, 2>& paths) {
    constexpr int vote_bits = 8;
    const Value digits = parameter(ceil_divide(ceil_log2(pass_.span / 2), probe_bits));
    const RegionId rounds = builder_.open(Code::loop, Builder::root, {number(0), digits}, 1);
    const Value step = 1 << (digits - 1 - builder_.counter(rounds)) * probe_bits;
    const std::array low = {builder_.carry(rounds, paths[0].low()),
                            builder_.carry(rounds, paths[1].low())};

    const RegionId loop = lane_loop(rounds, number(2 * probes));
    const Value is_second = builder_.counter(loop) >= probes;
    Path path = paths[0];
    path.skipped = select(is_second, paths[1].skipped, path.skipped);
    const Value left = select(is_second, low[1], low[0]) +
                       ((builder_.counter(loop) & (probes - 1)) + 1) * step - 1;
    const Value inside = left < path.high();
    const auto key = [&](Value address) { return read(select(inside, address, path.begin)).key; };
    const Value is_short = inside & ~keys_.precedes(key(path.right_of(left) - 1), key(left));
    const Value votes = builder_.carry(loop, builder_.integer(int32, 0));
    const Value vote = convert(is_short, int32) << convert(is_second, int32) * vote_bits;
    const Value all = convert(
        builder_.across_lanes(Code::lane_reduce, Op::add, {builder_.yield(votes, votes + vote)}),
        pass_.index_type);
    return {builder_.yield(low[0], low[0] + (all & ((1 << vote_bits) - 1)) * step),
            builder_.yield(low[1], low[1] + (all >> vote_bits) * step)};
  }

  /// The same for one lane's stretch, by bisection.
  Value search_in_scratch(const Path& path) {
    return builder_.repeat(
        {path.low() < path.high(), path.low(), path.high()}, [&](const Values& v) {
          const Value left = (v[1] + v[2]) >> 1;
          const Value is_past = keys_.precedes(get(path.right_of(left) - 1).key, get(left).key);
          const Value low = select(is_past, v[1], left + 1);
          const Value high = select(is_past, left, v[2]);
          return Values{low < high, low, high};
        })[1];
  }

  /// An element's place is the number that go before it. Unlike a sorting network, this is stable
  /// and moves each element once.
  void sort_within_lanes() {
    const RegionId loop = lane_loop(Builder::root, number(pass_.lanes));
    const Value first = builder_.counter(loop) * pass_.items;
    Values places;
    for (int k = 0; k < pass_.items; ++k) {
      places.push_back(first + k);
      for (int earlier = 0; earlier < k; ++earlier) {
        const Value swaps =
            convert(keys_.precedes(get(first, k).key, get(first, earlier).key), pass_.index_type);
        places[earlier] = places[earlier] + swaps;
        places[k] = places[k] - swaps;
      }
    }
    for (int k = 0; k < pass_.items; ++k) put(loop, places[k], 0, get(first, k));
    wait_for(loop);
  }

  /// Each of the first `busy` lanes merges its stretch into registers, and from there into its own
  /// cells. The loops around a barrier end each round with another, so this can be repeated.
  RegionId merge_in_scratch(RegionId parent, Value busy, const auto& path_of) {
    const RegionId loop = lane_loop(parent, number(pass_.lanes));
    const Value lane = builder_.counter(loop);
    const RegionId work = builder_.open(Code::when, loop, {}, 1);
    builder_.carry(work, lane < busy);
    const auto keep = [&](Value value) {
      return value ? builder_.yield(builder_.carry(work, like(value, 0)), value) : value;
    };

    const Path path = path_of(builder_.carry(work, lane));
    Value left = search_in_scratch(path);
    Value right = path.right_of(left);
    Value a = get(left).key;
    Value b = get(right).key;
    builder_.effect(loop, Code::barrier, 0, {builder_.owner(work)});
    for (int k = 0; k < pass_.items; ++k) {
      const Value is_right = (right < path.end) & ((left >= path.middle) | keys_.precedes(b, a));
      const Value source = select(is_right, right, left);
      put(loop, lane * pass_.items, k, {keep(select(is_right, b, a)), keep(get(source).position)});
      const Value next = get(source, 1).key;
      a = select(is_right, a, next);
      b = select(is_right, next, b);
      left = select(is_right, left, source + 1);
      right = select(is_right, source + 1, right);
    }
    return loop;
  }

  /// It is unrolled, so that all of a lane's loads are under way together.
  void copy_in(const auto& element_for) {
    const RegionId loop = lane_loop(Builder::root, number(pass_.lanes));
    const Value lane = builder_.counter(loop);
    for (int cell = 0; cell < pass_.tile(); cell += pass_.lanes)
      put(loop, lane, cell, element_for(lane + cell));
    wait_for(loop);
  }

  void copy_out(Value origin, Value count, const auto& cell_of) {
    const RegionId loop = lane_loop(Builder::root, count);
    const Value address = origin + builder_.counter(loop);
    const auto [key, position] = get(cell_of(builder_.counter(loop)));
    const auto write = [&](int buffer, Value value) {
      builder_.effect(loop, Code::store, buffer, {address, value});
    };
    if (pass_.is_last()) {
      return position ? write(SortRound::positions_out, convert(position, int64))
                      : write(SortRound::keys_out, keys_.bits_from(key));
    }
    write(SortRound::keys_out, key);
    if (position) write(SortRound::positions_out, position);
  }

  Element read(Value address) {
    const Value stored = builder_.load(SortRound::keys_in, address);
    return {pass_.is_first ? keys_.key_of(stored) : stored,
            builder_.load(SortRound::positions_in, address)};
  }

  Element get(Value cell, int displacement = 0) {
    const auto load = [&](int buffer) { return builder_.load(buffer, cell, displacement, ready_); };
    return {load(tile_keys_), pass_.with_positions ? load(tile_positions_) : Value{}};
  }

  void put(RegionId loop, Value cell, int displacement, const Element& element) {
    builder_.effect(loop, Code::store, tile_keys_, {cell, element.key}, displacement);
    if (pass_.with_positions)
      builder_.effect(loop, Code::store, tile_positions_, {cell, element.position}, displacement);
  }

  void wait_for(RegionId loop) { ready_ = builder_.barrier(builder_.owner(loop)); }

  RegionId lane_loop(RegionId parent, Value count) {
    return builder_.open(Code::lane_loop, parent, {number(0), count}, 1);
  }

  Value number(std::int64_t value) { return builder_.integer(pass_.index_type, value); }

  /// Unlike a general value it stays apart from an equal one, so no coincidence makes a new kernel.
  Value parameter(std::int64_t value) {
    parameters_.push_back(value);
    return builder_.scalar(pass_.index_type, static_cast<int>(parameters_.size()) - 1);
  }

  const SortRound& pass_;
  SortKeys keys_;
  Builder builder_;
  int tile_keys_;
  int tile_positions_;
  /// The barrier that loads from scratch must follow.
  Value ready_;
  std::vector<std::int64_t> parameters_;
};

}  // namespace

BuiltKernel build_kernel(const SortRound& round) { return SortKernel(round).run(); }

}  // namespace ingot::jit
