// Runs a program. Its frame lies on the stack, as the spills of compiled code do.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/cpu/quick/program.h"
#include "runtime/support/polling.h"

namespace ingot::cpu::quick {
namespace {

using Kind = Step::Kind;

/// Unwinds a run whose vigil has ended.
struct GivenUp : std::exception {};
constexpr unsigned rounds_between_polls = 1 << 10;

class Machine {
 public:
  Machine(const Program& program, std::byte* frame, std::byte** places)
      : program_(program), frame_(frame), at_(places) {}

  void run(const Step* step, const Step* end, int count);

 private:
  [[nodiscard]] std::int64_t& integer(Place place) const {
    return *reinterpret_cast<std::int64_t*>(at_[place]);
  }
  /// The same, for arithmetic that wraps.
  [[nodiscard]] std::uint64_t& natural(Place place) const {
    return *reinterpret_cast<std::uint64_t*>(at_[place]);
  }
  [[nodiscard]] const std::int64_t* integers(Place place) const { return &integer(place); }
  [[nodiscard]] std::byte* element(const Step& step, std::int64_t position) const {
    return at_[step.buffer] + (position + step.number) * step.element_bytes;
  }
  [[nodiscard]] std::byte* first_element(const Step& step) const {
    return element(step, integer(step.a));
  }
  [[nodiscard]] Moves::Side side_of(const Step& step) const {
    return {integer(step.b), integer(step.row_step)};
  }
  [[nodiscard]] std::byte* home(Place place) const { return frame_ + program_.homes[place]; }
  [[nodiscard]] bool is_true(const Step& step, int count) const {
    return step.number == 0 ? *at_[step.a] != std::byte{0}
                            : std::memchr(at_[step.a], 1, count) != nullptr;
  }

  [[nodiscard]] bool lies_densely(const Step& step) const {
    return (columns_ == 1 || integer(step.b) == 1) &&
           (columns_ == 0 || integer(step.row_step) == columns_);
  }
  void load(const Step& step, int count) const {
    if (columns_ == 0)
      return step.moves->copy(at_[step.out], 1, first_element(step), integer(step.b), count);
    step.moves->copy_rows(at_[step.out], {1, columns_}, first_element(step), side_of(step), rows_,
                          columns_);
  }
  void store(const Step& step, int count) const {
    if (columns_ == 0 || lies_densely(step))
      return step.moves->copy(first_element(step), columns_ == 0 ? integer(step.b) : 1, at_[step.c],
                              step.stride, count);
    step.moves->copy_rows(first_element(step), side_of(step), at_[step.c],
                          {step.stride, step.stride * columns_}, rows_, columns_);
  }

  /// False if the memory is not dense. A block is used in one burst, so the processor would not
  /// have fetched the next one by itself.
  bool aim(const Step& step, int count) {
    constexpr int line = 64;
    const bool is_dense = lies_densely(step);
    std::byte* const first = at_[step.out] = is_dense ? first_element(step) : home(step.out);
    const bool is_full = count <= program_.block && count + std::max(columns_, 1) > program_.block;
    const int bytes = program_.prefetches && is_dense && is_full ? count * step.element_bytes : 0;
    for (int k = 0; k < bytes; k += line) __builtin_prefetch(first + bytes + k);
    return is_dense;
  }

  void control(const Step& step, int count);
  void ramp_rows(const Step& step, int count) const;
  void report_fault(const Step& step, int count) const;
  void across_lanes(const Step& step, int count) const;

  const Program& program_;
  std::byte* frame_;
  std::byte** at_;
  unsigned rounds_ = 0;
  /// Of the block of rows at hand. Outside one there are no columns.
  int rows_ = 1;
  int columns_ = 0;
};

void Machine::control(const Step& step, int count) {
  const auto body = [&](int lanes) { run(&step + 1, &step + 1 + step.length, lanes); };
  const auto in_steps = [&](std::int64_t begin, std::int64_t end, std::int64_t width) {
    for (; begin < end; begin += width) {
      integer(step.out) = begin;
      body(step.kind == Kind::loop ? count : static_cast<int>(std::min(width, end - begin)));
    }
  };
  switch (step.kind) {
    case Kind::loop: return in_steps(integer(step.a), integer(step.b), 1);
    case Kind::blocks: return in_steps(integer(step.a), integer(step.b), step.number);
    case Kind::row_blocks: {
      columns_ = static_cast<int>(integer(step.c));
      const std::int64_t end = integer(step.b);
      for (std::int64_t row = integer(step.a); columns_ > 0 && row < end; row += rows_) {
        integer(step.out) = row;
        rows_ = static_cast<int>(std::min<std::int64_t>(program_.block / columns_, end - row));
        body(rows_ * columns_);
      }
      columns_ = 0;
      return;
    }
    case Kind::vectors: return in_steps(0, count, program_.lanes);
    default:
      while (is_true(step, count)) {
        body(count);
        if (step.kind == Kind::when) return;
        if (++rounds_ % rounds_between_polls == 0 && runtime::Vigil::should_give_up())
          throw GivenUp();
      }
  }
}

void Machine::ramp_rows(const Step& step, int count) const {
  if (columns_ == 1)
    return step.loop(at_[step.out], at_[step.a], at_[step.row_step], nullptr, count);
  std::uint64_t first = natural(step.a);
  for (int done = 0; done < count; done += columns_, first += natural(step.row_step))
    step.loop(at_[step.out] + done * step.element_bytes, &first, at_[step.b], nullptr, columns_);
}

// The first thread to set the tag reports its index.
void Machine::report_fault(const Step& step, int count) const {
  const auto* const first = static_cast<const std::byte*>(std::memchr(at_[step.a], 1, count));
  if (first == nullptr) return;
  const std::ptrdiff_t lane = first - at_[step.a];
  std::int64_t* const words = &integer(step.buffer);
  std::int64_t none = 0;
  if (std::atomic_ref(words[1]).compare_exchange_strong(none, integers(step.c)[lane * step.stride],
                                                        std::memory_order_relaxed))
    words[0] = integers(step.b)[lane];
}

void Machine::across_lanes(const Step& step, int count) const {
  const std::size_t bytes = step.element_bytes;
  std::byte* const out = at_[step.out];
  const std::byte* rest = at_[step.a];
  if (step.kind == Kind::lane_before) {
    std::memcpy(out + bytes, rest, (count - 1) * bytes);
    rest = at_[step.b];
  } else {
    rest += (count - 1) * bytes;
  }
  step.moves->copy(out, 1, rest, 1, 1);
}

void Machine::run(const Step* step, const Step* end, int count) {
  for (; step != end; ++step) {
    const Step& s = *step;
    if (s.kind <= Kind::vector) {
      s.loop(at_[s.out], at_[s.a], at_[s.b], at_[s.c], s.kind == Kind::scalar ? 1 : count);
      continue;
    }
    switch (s.kind) {
      case Kind::sum: natural(s.out) = natural(s.a) + natural(s.b); break;
      case Kind::product: natural(s.out) = natural(s.a) * natural(s.b); break;
      case Kind::look_one: at_[s.out] = first_element(s); break;
      case Kind::copy: s.moves->copy(at_[s.out], 1, at_[s.a], s.number, count); break;
      case Kind::ramp_rows: ramp_rows(s, count); break;
      case Kind::window: at_[s.out] = at_[s.a] + integer(s.b) * s.element_bytes; break;
      case Kind::load_one: s.moves->copy(at_[s.out], 1, first_element(s), 1, 1); break;
      case Kind::aim: aim(s, count); break;
      case Kind::look_aimed: lies_densely(s) ? void(aim(s, count)) : load(s, count); break;
      case Kind::look:
        if (aim(s, count)) break;
        [[fallthrough]];
      case Kind::load: load(s, count); break;
      case Kind::address:
        natural(s.out) = reinterpret_cast<std::uintptr_t>(first_element(s));
        break;
      case Kind::multiply_blocks: s.blocks(at_[s.a]); break;
      case Kind::store_one: s.moves->copy(first_element(s), 1, at_[s.c], 1, 1); break;
      case Kind::store: store(s, count); break;
      case Kind::store_records: s.loop(at_[s.out], at_[s.a], at_[s.b], at_[s.c], count); break;
      case Kind::accumulate_one: s.moves->accumulate(first_element(s), 1, at_[s.c], 1, 1); break;
      case Kind::accumulate:
        s.moves->accumulate(first_element(s), integer(s.b), at_[s.c], s.stride, count);
        break;
      case Kind::gather: s.moves->gather(at_[s.out], element(s, 0), integers(s.a), count); break;
      case Kind::scatter: s.moves->scatter(element(s, 0), at_[s.c], integers(s.a), count); break;
      case Kind::accumulate_at:
        s.moves->accumulate_at(element(s, 0), at_[s.c], integers(s.a), count);
        break;
      case Kind::stitched:
        reinterpret_cast<Stitched>(program_.code.get() + s.number)(at_, count);
        step += s.length;
        break;
      case Kind::fault: report_fault(s, count); break;
      case Kind::lane_last:
      case Kind::lane_before: across_lanes(s, count); break;
      default: control(s, count); step += s.length;
    }
  }
}

}  // namespace

void run(const Program& program, const std::uint64_t* arguments, std::int64_t begin,
         std::int64_t end, void* scratch) {
  constexpr std::size_t line_bits = 512;
  const std::size_t count = program.homes.size();
  auto* const frame = static_cast<std::byte*>(
      __builtin_alloca_with_align(program.frame_bytes + count * sizeof(std::byte*), line_bits));
  auto** const places = reinterpret_cast<std::byte**>(frame + program.frame_bytes);
  for (std::size_t k = 0; k < count; ++k) places[k] = frame + program.homes[k];
  for (int k = 0; k < program.buffers; ++k)
    places[1 + k] = reinterpret_cast<std::byte*>(arguments[k]);
  for (int k = 1 + program.buffers; const std::int64_t offset : program.scratch_offsets)
    places[k++] = static_cast<std::byte*>(scratch) + offset;
  auto* const numbers = reinterpret_cast<std::uint64_t*>(frame);
  std::ranges::copy(program.numbers, numbers);
  std::copy_n(arguments + program.buffers, program.parameters, numbers + 1);

  Machine machine(program, frame, places);
  for (std::int64_t group = begin; group < end; ++group) {
    std::memcpy(places[program.group], &group, sizeof group);
    try {
      machine.run(program.steps.data(), program.steps.data() + program.steps.size(), program.lanes);
    } catch (const GivenUp&) {
      return;
    }
  }
}

}  // namespace ingot::cpu::quick
