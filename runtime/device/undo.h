// Overwriting a few elements of an array that others may still read.
//
// The buffer passes to a new storage. The old storage keeps only the bytes that were overwritten,
// and points to the new one. So the versions of an array form a chain, with the buffer at its new
// end:
//
//   x before step 1          x before step 2          x
//   row 1 as it was    ->    row 2 as it was    ->    the buffer
//
// An old version's elements are those of the buffer, with what the chain has kept put back over
// them. A reader of a few elements gets a copy of just those, and any other restores the version.
// All of this needs the graph lock.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/device/storage.h"

namespace ingot::runtime {

struct Undo {
  Undo(std::shared_ptr<Storage> newer, const Footprint& overwritten, std::int64_t cost);
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo();

  std::shared_ptr<Storage> newer;
  /// The elements that the old storage's site holds, one after another.
  Snapshot::View elements;
  Interval reach;
  /// What it adds to `Storage::chain_cost` while it lives.
  std::int64_t cost;
};

// Footprints count from the start of a storage.

/// Whether `supersede` would cost much less than a copy, in time and in memory.
bool is_worth_undoing(const Storage& storage, const Footprint& overwritten);

/// Gives the buffer to a new storage, in which these elements may then be overwritten.
std::shared_ptr<Storage> supersede(Storage& storage, const Footprint& overwritten);

/// Gets back some elements of an old version. It holds the buffers, so that nothing overwrites
/// them.
class Recovery {
 public:
  Recovery(const Storage& old, const Footprint& wanted);
  /// A site from which they can be read. Nothing else there is valid. This alone needs no lock.
  [[nodiscard]] Site run() const;

 private:
  Footprint wanted_;
  Site newest_;
  /// What was overwritten, from the oldest.
  std::vector<std::pair<Snapshot::View, Site>> links_;
};

}  // namespace ingot::runtime
