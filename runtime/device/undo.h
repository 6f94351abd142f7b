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
// The chain is changed and followed under the graph lock, and the bytes are copied without it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device/storage.h"

namespace ingot::runtime {

/// The elements that an update overwrites, one after another.
class Saved {
 public:
  Saved(Site from, const Footprint& elements);

  [[nodiscard]] Footprint footprint() const { return elements_.footprint(); }
  [[nodiscard]] const Site& site() const { return site_; }
  /// Copies them, unless some thread has. It comes before the update, and before any read.
  void fill();

 private:
  Snapshot::View elements_;
  Site from_;
  Site site_;
  std::once_flag filled_;
};

struct Undo {
  Undo(std::shared_ptr<Storage> newer, std::shared_ptr<Saved> saved, std::int64_t cost);
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo();

  std::shared_ptr<Storage> newer;
  /// The old storage's site is that of these.
  std::shared_ptr<Saved> saved;
  Interval reach;
  /// What it adds to `Storage::chain_cost` while it lives.
  std::int64_t cost;
};

// Footprints count from the start of a storage.

/// Whether `supersede` would cost much less than a copy, in time and in memory.
bool is_worth_undoing(const Storage& storage, const Footprint& overwritten);

/// Gives the buffer to a new storage, in which these elements may be overwritten once they are
/// saved.
std::shared_ptr<Storage> supersede(Storage& storage, const Footprint& overwritten);

/// Gets back some elements of an old version. It holds the buffers, so that nothing overwrites
/// them.
class Recovery {
 public:
  Recovery(const Storage& old, const Footprint& wanted);
  /// A site from which they can be read. Nothing else there is valid. It needs no lock.
  [[nodiscard]] Site run() const;

 private:
  Snapshot::View wanted_;
  Site newest_;
  /// What was overwritten, from the oldest.
  std::vector<std::shared_ptr<Saved>> links_;
};

}  // namespace ingot::runtime
