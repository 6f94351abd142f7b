#include "runtime/loans.h"

#include <algorithm>

#include "jit/fail.h"
#include "runtime/graph_lock.h"
#include "runtime/transfer.h"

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

std::shared_ptr<Storage> new_snapshot(Storage& lender) {
  auto storage = std::make_shared<Storage>(lender.site, lender.bytes);
  storage->snapshot = std::make_unique<Snapshot>(Snapshot{lender.loan->location});
  if (registry().size() == registry().capacity()) {
    prune_registry();
    registry().reserve(2 * registry().size());
  }
  lender.loan->snapshot = registry().emplace_back(storage);
  return storage;
}

Interval hull(Interval a, Interval b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

bool is_running(const std::shared_ptr<Storage>& storage) {
  return storage != nullptr && storage->snapshot->running > 0;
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
  lender.check_readable();
  if (lender.loan == nullptr) return NodeRef(leaf);
  placement.storage = if_sharing(lender.loan->snapshot);
  if (placement.storage == nullptr) placement.storage = new_snapshot(lender);
  Interval& read = placement.storage->snapshot->read;
  read = hull(read, footprint_of(leaf).reach());
  return Node::evaluated(leaf.device(), leaf.type(), leaf.shape(), std::move(placement));
}

void end_loan(Storage& storage) {
  const std::scoped_lock lock(graph_lock());
  storage.check_readable();
  while (storage.loan != nullptr && is_running(if_sharing(storage.loan->snapshot))) {
    graph_lock().wait();
  }
  if (storage.loan == nullptr) return;
  storage.site = duplicate(storage.site, storage.bytes, storage.site.device());
  if (const std::shared_ptr<Storage> readers = if_sharing(storage.loan->snapshot)) {
    readers->site = storage.site;
    readers->snapshot.reset();
  }
  storage.loan.reset();
  storage.guarded = false;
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
        "eval_into: the destination is not a view of borrowed memory or of an arena; to change any "
        "other array, assign to it or use set");
  }
  placement->storage->check_readable();
  if (!placement->storage->loan->writable) {
    fail<ArgumentError>("eval_into: the destination was borrowed as read-only memory");
  }
  if (!has_distinct_elements(node.shape(), placement->strides)) {
    fail<ArgumentError>(
        "eval_into: elements of a destination of shape {} and strides {} may coincide",
        to_string(node.shape()), to_string(placement->strides));
  }
}

std::vector<std::shared_ptr<Storage>> snapshots_of(const Footprint& written) {
  prune_registry();
  const Interval reach = written.reach();
  std::vector<std::shared_ptr<Storage>> found;
  for (const std::weak_ptr<Storage>& entry : registry()) {
    std::shared_ptr<Storage> storage = if_sharing(entry);
    if (storage != nullptr && storage->snapshot->location.space == written.first.space &&
        storage->snapshot->read.meets(reach)) {
      found.push_back(std::move(storage));
    }
  }
  return found;
}

void preserve(Storage& snapshot) {
  const Interval read = snapshot.snapshot->read;
  const std::int64_t skipped = read.begin - snapshot.snapshot->location.address;
  snapshot.site =
      duplicate(snapshot.site + skipped, read.size(), snapshot.site.device()) + -skipped;
  snapshot.snapshot.reset();
}

void preserve_all(const Footprint& written) {
  while (std::ranges::any_of(snapshots_of(written), is_running)) graph_lock().wait();
  for (const std::shared_ptr<Storage>& snapshot : snapshots_of(written)) preserve(*snapshot);
}

}  // namespace ingot::runtime
