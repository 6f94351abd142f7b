#include "runtime/device/undo.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/observe/counters.h"

namespace ingot::runtime {
namespace {

/// Each link counts as so many bytes at least, which bounds the time to follow a chain.
constexpr std::int64_t least_cost = 1024;
/// Off the host, each run of bytes is a call of a driver.
constexpr std::int64_t most_queued_runs = 8;

/// A footprint as runs of consecutive bytes.
class Runs {
 public:
  explicit Runs(const Footprint& elements)
      : first_(elements.reach().begin), bytes_(elements.element_bytes) {
    for (std::size_t axis = 0; axis < elements.shape.size(); ++axis) {
      const std::int64_t step = std::abs(elements.strides[axis]) * elements.element_bytes;
      if (elements.shape[axis] > 1 && step > 0) axes_.emplace_back(step, elements.shape[axis]);
    }
    std::ranges::sort(axes_, std::greater<>());
    for (; !axes_.empty() && axes_.back().first == bytes_; axes_.pop_back())
      bytes_ *= axes_.back().second;
  }

  [[nodiscard]] std::int64_t bytes_each() const { return bytes_; }

  [[nodiscard]] std::int64_t count() const {
    std::int64_t total = 1;
    for (const auto [step, extent] : axes_) total *= extent;
    return total;
  }

  /// Calls `visit` with where each run lies, and where it would if they had no gaps.
  void for_each(const auto& visit) const {
    std::int64_t packed = 0;
    const auto from = [&](const auto& self, std::size_t axis, std::int64_t place) -> void {
      if (axis == axes_.size()) return visit(place, std::exchange(packed, packed + bytes_));
      for (std::int64_t k = 0; k < axes_[axis].second; ++k)
        self(self, axis + 1, place + k * axes_[axis].first);
    };
    from(from, 0, first_);
  }

 private:
  std::int64_t first_;
  std::int64_t bytes_;
  /// Steps and extents, the longest step first.
  std::vector<std::pair<std::int64_t, std::int64_t>> axes_;
};

/// Copies between two sites of one device.
class Copier {
 public:
  Copier(const Site& to, const Site& from)
      : to_(to), from_(from), is_host_(to.device().is_host()) {}
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  ~Copier() { counters.bytes_written.add(total_); }

  void operator()(std::int64_t to, std::int64_t from, std::int64_t bytes) {
    if (is_host_) {
      std::memcpy(to_.address() + to, from_.address() + from, bytes);
    } else {
      to_.device().copy(to_ + to, from_ + from, bytes);
    }
    total_ += bytes;
  }

 private:
  const Site& to_;
  const Site& from_;
  bool is_host_;
  std::int64_t total_ = 0;
};

std::int64_t cost_of(const Runs& runs) {
  return std::max(runs.count() * runs.bytes_each(), least_cost);
}

}  // namespace

Saved::Saved(Site from, const Footprint& elements)
    : elements_{elements.first, elements.element_bytes, elements.shape, elements.strides},
      from_(std::move(from)) {
  const Runs runs(elements);
  site_ = {from_.device().pool().allocate(runs.count() * runs.bytes_each())};
}

void Saved::fill() {
  std::call_once(filled_, [&] {
    const Runs runs(footprint());
    Copier copy(site_, from_);
    runs.for_each(
        [&](std::int64_t place, std::int64_t packed) { copy(packed, place, runs.bytes_each()); });
    from_ = {};
  });
}

Undo::Undo(std::shared_ptr<Storage> newer, std::shared_ptr<Saved> saved, std::int64_t cost)
    : newer(std::move(newer)),
      saved(std::move(saved)),
      reach(this->saved->footprint().reach()),
      cost(cost) {
  *this->newer->chain_cost += cost;
}

// Link by link, so that a long chain needs no deep stack.
Undo::~Undo() {
  if (newer != nullptr) *newer->chain_cost -= cost;
  while (newer.use_count() == 1 && newer->undo != nullptr) {
    *newer->chain_cost -= newer->undo->cost;
    newer = std::shared_ptr(std::move(newer->undo->newer));
  }
}

bool is_worth_undoing(const Storage& storage, const Footprint& overwritten) {
  const Runs runs(overwritten);
  if (!storage.site.device().is_host() && runs.count() > most_queued_runs) return false;
  const std::int64_t so_far = storage.chain_cost != nullptr ? storage.chain_cost->load() : 0;
  return storage.site.buffer->verdict == nullptr && 4 * cost_of(runs) <= storage.bytes &&
         so_far + cost_of(runs) <= storage.bytes;
}

std::shared_ptr<Storage> supersede(Storage& storage, const Footprint& overwritten) {
  const auto saved = std::make_shared<Saved>(storage.site, overwritten);
  auto newer = std::make_shared<Storage>(storage.site, storage.bytes);
  if (storage.chain_cost == nullptr)
    storage.chain_cost = std::make_shared<std::atomic<std::int64_t>>(0);
  newer->chain_cost = storage.chain_cost;
  newer->state_kinds = storage.state_kinds;
  storage.undo = std::make_unique<Undo>(newer, saved, cost_of(Runs(overwritten)));
  storage.site = saved->site();
  return newer;
}

Recovery::Recovery(const Storage& old, const Footprint& wanted)
    : wanted_{wanted.first, wanted.element_bytes, wanted.shape, wanted.strides} {
  const Storage* newest = &old;
  for (; newest->undo != nullptr; newest = newest->undo->newer.get()) {
    const Undo& undo = *newest->undo;
    if (undo.reach.meets(wanted.reach()) && may_overlap(undo.saved->footprint(), wanted))
      links_.push_back(undo.saved);
  }
  newest_ = newest->site;
}

Site Recovery::run() const {
  const Interval reach = wanted_.footprint().reach();
  Device& device = newest_.device();
  Site site = {device.pool().allocate(reach.size()), -reach.begin};
  if (reach.size() == 0) return site;
  Copier copy(site, newest_);
  if (const Runs runs(wanted_.footprint());
      device.is_host() && runs.count() * runs.bytes_each() < reach.size()) {
    runs.for_each([&](std::int64_t place, std::int64_t) { copy(place, place, runs.bytes_each()); });
  } else {
    copy(reach.begin, reach.begin, reach.size());
  }
  for (const std::shared_ptr<Saved>& saved : std::views::reverse(links_)) {
    saved->fill();
    const Runs runs(saved->footprint());
    Copier put_back(site, saved->site());
    runs.for_each([&](std::int64_t place, std::int64_t packed) {
      const std::int64_t begin = std::max(place, reach.begin);
      const std::int64_t end = std::min(place + runs.bytes_each(), reach.end);
      if (begin < end) put_back(begin, packed + (begin - place), end - begin);
    });
  }
  return site;
}

}  // namespace ingot::runtime
