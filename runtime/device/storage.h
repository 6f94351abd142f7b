// The memory of an evaluated array and of its views. Leaves point to it and never to an address, so
// the memory can move beneath pending readers.
#pragma once

#include <ingot/dtype.h>
#include <ingot/shape.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/device/buffer.h"
#include "runtime/device/mirrors.h"
#include "runtime/support/footprint.h"

namespace ingot::runtime {

struct Storage;
struct Undo;

/// The terms of memory that may change beneath its views: the application's, or an arena's.
struct Loan {
  Location location;
  bool writable = false;
  bool keep_current = false;
  /// What pending expressions read in its place. See "runtime/graph/loans.h".
  std::vector<std::weak_ptr<Storage>> snapshots = {};
  /// Called once the memory has first been written.
  std::function<void()> when_written = {};
};

/// Of a storage that still shares a loan's memory, but must keep today's values.
struct Snapshot {
  Location location;
  /// The addresses that its readers reach.
  Interval read = {};
  /// The view that they all read, if there is just one. It may have gaps that `read` hides.
  struct View {
    Location first;
    std::int64_t element_bytes;
    Shape shape;
    Strides strides;

    [[nodiscard]] Footprint footprint() const { return {first, element_bytes, shape, strides}; }
  };
  std::optional<View> only_view = {};
  /// How many evaluations are reading it now.
  int running = 0;
};

/// A view of a storage that is often wanted row-major. See "dsl/ops/packing.h".
struct Packed {
  std::int64_t offset;
  DType type;
  Shape shape;
  Strides strides;
  int requests = 0;
  /// Its elements, as a copy that is spare between uses.
  std::shared_ptr<Mirrors> copy = {};
};

/// All but `bytes` and `guarded` need the graph lock.
struct Storage {
  Storage(Site site, std::int64_t bytes);
  ~Storage();

  /// After a write access from elsewhere it is on that device, until an evaluation needs it.
  Site site;
  const std::int64_t bytes;
  /// Null until there is a second copy. A loan has none, since they could go stale unseen.
  std::shared_ptr<Mirrors> mirrors;
  /// A write ends it.
  std::unique_ptr<Packed> packed;
  std::unique_ptr<Loan> loan;
  std::unique_ptr<Snapshot> snapshot;
  /// Set while it is an old version, whose site holds only what an update overwrote. See
  /// "runtime/device/undo.h".
  std::unique_ptr<Undo> undo;
  /// The bytes that the old versions of its buffer keep.
  std::shared_ptr<std::atomic<std::int64_t>> chain_cost;
  /// Set if it holds the state of a loop. See "runtime/evaluate/retention.h".
  std::uint64_t state_kinds = 0;
  /// Whether its size came from values, as that of the positions of a mask does.
  bool was_counted = false;
  /// Whether an access that may write it is open.
  bool writing = false;
  /// Whether it is on loan or being written, so that a new node cannot simply refer to it.
  std::atomic<bool> guarded = false;

  /// Gives an old version a whole buffer of its own. It lets go of the lock meanwhile.
  void restore();

  /// Comes before a read of its site. It restores it, and throws while it is being written.
  void make_readable();
  /// Its copy on the device, to overwrite, if nothing else but `others` refers to that. The storage
  /// then leaves its other copies behind. An old version has none.
  std::optional<Site> withdraw(const Device& device, std::int64_t others = 0);
};

/// Where an evaluated array's elements lie. The offset and the strides count elements.
struct Placement {
  /// All of a new buffer.
  static Placement filling(Ref<Buffer> buffer, jit::Extents strides);

  std::shared_ptr<Storage> storage;
  std::int64_t offset = 0;
  Strides strides;
  bool is_view = false;
};

// These take the graph lock themselves, and do not hold it while they copy.

/// The storage's copy on the device. Failing that, the one that is the quickest to copy from. It is
/// for reading, so this verifies it.
Site nearest_site(Storage& storage, const Device& device);

/// The same bytes as a storage of the device. They are copied only if they are not there yet.
std::shared_ptr<Storage> mirror(Storage& storage, Device& device);

/// Makes the storage use its copy on the device, making that if need be.
void bring_home(Storage& storage, Device& device);

}  // namespace ingot::runtime
