#include "runtime/graph/loans.h"

#include <algorithm>

#include "jit/support/fail.h"
#include "runtime/device/transfer.h"
#include "runtime/support/graph_lock.h"

namespace ingot::runtime {
namespace {

/// The snapshots that share memory, and some that have since died or been given a copy.
std::vector<std::weak_ptr<Storage>>& registry() {
  static auto* const snapshots = new std::vector<std::weak_ptr<Storage>>;
  return *snapshots;
}

std::shared_ptr<Storage> if_sharing(const std::weak_ptr<Storage>& entry) {
  std::shared_ptr<Storage> storage = entry.lock();
  return storage != nullptr && storage->snapshot != nullptr ? storage : nullptr;
}

void prune_registry() {
  std::erase_if(registry(), [](const auto& entry) { return if_sharing(entry) == nullptr; });
}

bool reaches(const Snapshot& snapshot, const Footprint& other) {
  if (snapshot.only_view) return may_overlap(snapshot.only_view->footprint(), other);
  return snapshot.location.space == other.first.space && snapshot.read.meets(other.reach());
}

/// Those of a loan that still share its memory.
std::vector<std::shared_ptr<Storage>> snapshots_of(Loan& loan) {
  std::vector<std::shared_ptr<Storage>> found;
  for (const std::weak_ptr<Storage>& entry : loan.snapshots) {
    if (std::shared_ptr<Storage> storage = if_sharing(entry)) found.push_back(std::move(storage));
  }
  loan.snapshots.assign(found.begin(), found.end());
  return found;
}

std::shared_ptr<Storage> new_snapshot(Storage& lender, const Footprint& view) {
  auto storage = std::make_shared<Storage>(lender.site, lender.bytes);
  storage->snapshot = std::make_unique<Snapshot>(
      Snapshot{lender.loan->location,
               view.reach(),
               {{view.first, view.element_bytes, view.shape, view.strides}}});
  if (registry().size() == registry().capacity()) {
    prune_registry();
    registry().reserve(2 * registry().size());
  }
  lender.loan->snapshots.push_back(registry().emplace_back(storage));
  return storage;
}

Interval hull(Interval a, Interval b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Readers that overlap share a snapshot, as a stencil's must to share their loads. Those that are
/// apart do not, up to a point, so that a write copies only what it reaches.
std::shared_ptr<Storage> snapshot_for(Storage& lender, const Footprint& view) {
  constexpr std::size_t most_apart = 32;
  const std::vector<std::shared_ptr<Storage>> all = snapshots_of(*lender.loan);
  const auto found =
      std::ranges::find_if(all, [&](const auto& each) { return reaches(*each->snapshot, view); });
  if (found == all.end() && all.size() < most_apart) return new_snapshot(lender, view);
  const std::shared_ptr<Storage>& storage = found != all.end() ? *found : all.back();
  Snapshot& snapshot = *storage->snapshot;
  snapshot.read = hull(snapshot.read, view.reach());
  const std::optional<Snapshot::View>& only = snapshot.only_view;
  if (only && (!is_same_view(only->footprint(), view) || only->shape != Shape(view.shape)))
    snapshot.only_view.reset();
  return storage;
}

bool is_running(const std::shared_ptr<Storage>& storage) { return storage->snapshot->running > 0; }

/// It counts as a run on the snapshot, so no other thread overwrites the memory meanwhile.
Site copy_unlocked(Storage& storage, const Site& from, std::int64_t bytes) {
  const auto leave = [](Snapshot* snapshot) {
    --snapshot->running;
    graph_lock().notify();
  };
  ++storage.snapshot->running;
  const std::unique_ptr<Snapshot, decltype(leave)> run(storage.snapshot.get());
  const Unlocked unlocked;
  return duplicate(from, bytes, from.device());
}

}  // namespace

std::shared_ptr<Storage> lend(Site site, std::int64_t bytes, Loan terms) {
  auto storage = std::make_shared<Storage>(std::move(site), bytes);
  storage->loan = std::make_unique<Loan>(std::move(terms));
  storage->guarded = true;
  return storage;
}

NodeRef reader_of(Node& leaf) {
  Placement placement = *leaf.placement();
  Storage& lender = *leaf.placement()->storage;
  const std::scoped_lock lock(graph_lock());
  lender.make_readable();
  if (lender.loan == nullptr) return NodeRef(leaf);
  placement.storage = snapshot_for(lender, footprint_of(leaf));
  return Node::evaluated(leaf.device(), leaf.type(), leaf.shape(), std::move(placement));
}

void end_loan(Storage& storage) {
  const std::scoped_lock lock(graph_lock());
  storage.make_readable();
  if (storage.loan == nullptr) return;
  Site copy = storage.site;
  {
    const Unlocked unlocked;
    copy = duplicate(copy, storage.bytes, copy.device());
  }
  while (storage.loan != nullptr && std::ranges::any_of(snapshots_of(*storage.loan), is_running))
    graph_lock().wait();
  if (storage.loan == nullptr) return;
  storage.site = copy;
  for (const std::shared_ptr<Storage>& readers : snapshots_of(*storage.loan)) {
    readers->site = storage.site;
    readers->snapshot.reset();
  }
  storage.loan.reset();
  storage.guarded = false;
}

bool is_writable_loan(const Node& node) {
  if (!node.is_guarded()) return false;
  const std::scoped_lock lock(graph_lock());
  const Loan* const loan = node.placement()->storage->loan.get();
  return loan != nullptr && loan->writable;
}

void note_written(Storage& storage) {
  if (storage.loan == nullptr || !storage.loan->when_written) return;
  const std::function<void()> call = std::exchange(storage.loan->when_written, {});
  const Unlocked unlocked;
  call();
}

Footprint footprint_of(const Node& leaf) {
  const Placement& placement = *leaf.placement();
  const Storage& storage = *placement.storage;
  const Location start = storage.loan ? storage.loan->location : storage.snapshot->location;
  return {start + placement.offset * leaf.element_bytes(), leaf.element_bytes(), leaf.shape(),
          placement.strides};
}

void check_destination(const Node& node) {
  const Placement* placement = node.placement();
  if (placement == nullptr || placement->storage->loan == nullptr) {
    fail<ArgumentError>(
        "eval_into: the destination is not a view of borrowed memory or of an arena{}",
        placement == nullptr ? ", but an expression; slices and permutations give views, and so "
                               "does a reshape where strides allow it"
                             : "; to change any other array, assign to it or use set");
  }
  placement->storage->make_readable();
  if (!placement->storage->loan->writable) {
    fail<ArgumentError>("eval_into: the destination was borrowed as read-only memory");
  }
  if (!has_distinct_elements(node.shape(), placement->strides)) {
    fail<ArgumentError>(
        "eval_into: elements of a destination of shape {} and strides {} may coincide",
        to_string(node.shape()), to_string(placement->strides));
  }
}

bool has_snapshots() {
  prune_registry();
  return !registry().empty();
}

std::vector<std::shared_ptr<Storage>> snapshots_of(const Footprint& written) {
  prune_registry();

  std::vector<std::shared_ptr<Storage>> found;
  for (const std::weak_ptr<Storage>& entry : registry()) {
    std::shared_ptr<Storage> storage = if_sharing(entry);
    if (storage != nullptr && reaches(*storage->snapshot, written)) {
      found.push_back(std::move(storage));
    }
  }
  return found;
}

// Meanwhile other threads may add readers, or preserve it themselves.
void preserve(Storage& storage) {
  while (storage.snapshot != nullptr) {
    const Interval read = storage.snapshot->read;
    const std::int64_t skipped = read.begin - storage.snapshot->location.address;
    const Site copy = copy_unlocked(storage, storage.site + skipped, read.size());
    while (storage.snapshot != nullptr && storage.snapshot->running > 0) graph_lock().wait();
    if (storage.snapshot == nullptr || storage.snapshot->read.size() != read.size()) continue;
    storage.site = copy + -skipped;
    storage.snapshot.reset();
  }
}

void preserve_all(const Footprint& written) {
  for (auto left = snapshots_of(written); !left.empty(); left = snapshots_of(written)) {
    for (const std::shared_ptr<Storage>& snapshot : left) preserve(*snapshot);
  }
}

}  // namespace ingot::runtime
