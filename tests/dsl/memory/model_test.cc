// Random sequences of the memory calls, against a model in which every array is a list of numbers
// or of places in one piece of lent memory.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <random>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;

namespace {

constexpr int lent_size = 48;
constexpr int length = 6;

/// The state that a borrow's handles and views share.
struct Loan {
  std::shared_ptr<Ints> memory;
  bool ended = false;
  bool keep_current = false;
};

struct Model {
  Ints values = {};
  /// If there is a loan, `values` are places in its memory.
  std::shared_ptr<Loan> loan = {};

  [[nodiscard]] bool is_lent() const { return loan != nullptr && !loan->ended; }
  [[nodiscard]] Ints read() const {
    Ints result = values;
    for (int& each : result) each = loan != nullptr ? (*loan->memory)[each] : each;
    return result;
  }
  void write(const Ints& contents) const {
    for (int k = 0; k < length; ++k) (*loan->memory)[values[k]] = contents[k];
  }
};

struct Slot {
  Array array;
  Model model;
};

class Sequence {
 public:
  explicit Sequence(std::uint64_t seed) : random_(seed), in_arena_(seed % 2 == 1) {
    ig::eval_into(whole(), numbers(lent_size));
    for (Slot& slot : slots_) slot = fresh();
  }

  void step() {
    Slot& slot = slots_[below(slots_.size())];
    switch (below(14)) {
      case 0: slot = fresh(); break;
      case 1:
      case 2: slot = lent(); break;
      case 3: slot = any(); break;
      case 4: slot = reversed(any()); break;
      case 5:
      case 6: slot = sum(any(), any()); break;
      case 7: slot = moved(any()); break;
      case 8: update(slot); break;
      case 9: access(slot); break;
      case 10: make_private(slot); break;
      case 11: ig::trim(device()); break;
      default: assign();
    }
    if (below(4) == 0) check(any());
  }

  void finish() {
    for (const Slot& slot : slots_) check(slot);
    CHECK(ints(whole()) == *lent_);
    slots_.clear();
    CHECK(deletions_ == std::ssize(adopted_));
  }

 private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  ig::Device device() { return below(2) == 0 ? home_ : other_device(); }
  const Slot& any() { return slots_[below(slots_.size())]; }
  Array whole() const {
    return in_arena_ ? arena_.view(0, lent_size, ig::int32) : memory_.borrowed();
  }
  static void check(const Slot& slot) { REQUIRE(ints(slot.array) == slot.model.read()); }

  Slot fresh() {
    const Ints values = counting(length, below(100));
    if (below(2) == 0) return {ig::array(values), {values}};
    return {adopted_.emplace_back(std::make_unique<Memory>(values))->adopted(deletions_), {values}};
  }

  Slot lent() {
    const int stride = std::array{1, 1, -1, 2}[below(4)];
    const int first = 6 + 3 * below(8);
    const bool keep_current = in_arena_ || below(2) == 0;
    Model model = {{}, std::make_shared<Loan>(Loan{lent_, false, keep_current})};
    for (int k = 0; k < length; ++k) model.values.push_back(first + k * stride);
    if (in_arena_) return {arena_.view(4 * first, length, ig::int32, {stride}), model};
    return {ig::borrow(memory_.raw(first), length, {stride},
                       {.device = home_, .keep_current = keep_current}),
            model};
  }

  static Slot reversed(Slot slot) {
    std::ranges::reverse(slot.model.values);
    return {ig::flip(slot.array), slot.model};
  }

  Slot sum(const Slot& a, const Slot& b) const {
    Ints values = a.model.read();
    const Ints others = b.model.read();
    for (int k = 0; k < length; ++k) values[k] = (values[k] + others[k]) & 1023;
    return {(a.array.to(home_) + b.array.to(home_)) & 1023, {values}};
  }

  Slot moved(const Slot& slot) {
    const ig::Device target = device();
    return {slot.array.to(target),
            target == slot.array.device() ? slot.model : Model{slot.model.read()}};
  }

  void update(Slot& slot) {
    const int place = below(length);
    slot.model = {slot.model.read()};
    Array copy = slot.array;
    copy.set(place, slot.model.values[place] = below(100));
    slot.array = std::move(copy);
  }

  static void make_private(Slot& slot) {
    slot.array.make_private();
    if (!slot.model.is_lent()) return;
    *slot.model.loan = {std::make_shared<Ints>(*slot.model.loan->memory), true};
  }

  template <class Access>
  void write(Slot& slot, const ig::AccessOptions& options, bool reads) {
    const Model& model = slot.model;
    const bool dense = model.values[1] == model.values[0] + 1;
    const bool could = model.is_lent() && model.loan.use_count() == 1 &&
                       (options.device == home_ || is_host(home_));
    const bool in_place = could && (dense || options.strided);
    if (model.is_lent() && (model.loan->keep_current || could) && !in_place) {
      CHECK_REFUSED(Access(slot.array, options), ArgumentError,
                    could ? ".strided = true" : "must stay current");
      return;
    }
    // Only a copy of a handle may move away from the memory.
    const Array original = model.is_lent() && !in_place ? slot.array : Array();
    if (model.is_lent() && !in_place) slot.array = original;
    const Access access(slot.array, options);
    if (reads) REQUIRE(ints(through(access)) == model.read());
    const Ints next = counting(length, below(100));
    ig::eval_into(through(access), ig::array(next, length, options.device));
    in_place ? model.write(next) : void(slot.model = {next});
  }

  void access(Slot& slot) {
    const ig::AccessOptions options = {.device = device(), .strided = below(2) == 0};
    const int form = below(4);
    if (form == 0) return write<ig::ReadWriteAccess<int>>(slot, options, true);
    if (form == 1) return write<ig::WriteAccess<int>>(slot, options, false);
    if (form == 2) {
      REQUIRE(ints(through(ig::ReadAccess<int>(slot.array, options))) == slot.model.read());
      return;
    }
    const bool given_up = below(2) == 0;
    const Ints values = slot.model.read();
    const ig::ScratchAccess<int> scratch(given_up ? std::exchange(slot, fresh()).array : slot.array,
                                         options);
    REQUIRE(ints(through(scratch)) == values);
    ig::eval_into(through(scratch), -1);
  }

  void assign() {
    std::vector<ig::Assignment> assignments;
    std::vector<std::pair<Model, Ints>> writes;
    for (int count = 1 + below(3); count > 0; --count) {
      const Slot& held = any();
      const Slot destination = held.model.is_lent() ? held : lent();
      Slot value = below(3) == 0 ? any() : sum(below(2) == 0 ? destination : lent(), any());
      assignments.push_back({destination.array, value.array.to(home_)});
      writes.emplace_back(destination.model, value.model.read());
    }
    ig::eval_into(std::move(assignments));
    for (const auto& [destination, contents] : writes) destination.write(contents);
  }

  std::mt19937_64 random_;
  ig::Device home_ = ig::default_device();
  bool in_arena_;
  Memory memory_{Ints(lent_size)};
  ig::Arena arena_{std::size_t{4} * lent_size};
  std::shared_ptr<Ints> lent_ = std::make_shared<Ints>(counting(lent_size));
  std::vector<std::unique_ptr<Memory>> adopted_;
  int deletions_ = 0;
  std::vector<Slot> slots_{5};
};

}  // namespace

DEVICE_TEST("random sequences of memory calls agree with a plain model, and leak nothing") {
  const auto live = [] {
    return std::pair(ig::memory_report().buffers.size(),
                     ig::memory_report(other_device()).buffers.size());
  };
  const auto before = live();
  const std::uint64_t first = setting("INGOT_TEST_SEED", 1);
  const std::uint64_t count = setting("INGOT_TEST_SEQUENCES", is_simulated() ? 6 : 40);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    Sequence sequence(seed);
    for (int step = 0; step < 80; ++step) sequence.step();
    sequence.finish();
  }
  CHECK(live() == before);
}
