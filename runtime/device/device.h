// What the runtime asks of a device: memory, and a way to run a tape.
#pragma once

#include <dlpack/dlpack.h>
#include <ingot/device.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jit/graph/tape.h"
#include "runtime/device/buffer.h"
#include "runtime/device/immediate.h"
#include "runtime/device/storage.h"
#include "runtime/support/cache.h"

namespace ingot::jit {
struct Graph;
struct Target;
}  // namespace ingot::jit

namespace ingot::jit {
class Formulas;
}

namespace ingot::runtime {

/// What a tape leaves out.
struct Arguments {
  std::vector<Site> inputs;
  /// The bits of each scalar, in its own type.
  std::vector<std::uint64_t> scalars;
};

using Results = std::vector<std::unique_ptr<Placement>>;

struct BufferArgument {
  void* memory;
  /// A multiple of the element's size. Addresses in the kernel count from here, and may be
  /// negative.
  std::int64_t byte_offset;
};

/// The arguments of a tape whose results are all assignments, and memory for its temporaries.
struct Replay {
  std::span<const BufferArgument> inputs;
  std::span<const std::uint64_t> scalars;
  const Site& scratch;
  /// Whether to keep to the calling thread.
  bool alone;
};

/// A tape made ready for one device. Any number of threads may run it at once.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Appends a placement for each result, or null for one that lies in an input. The work may still
  /// be queued on return, and so may its index checks: see `Buffer::verdict`.
  virtual void run(const Arguments& arguments, Results& results) const = 0;

  /// Waits for its index checks. On the processor, once it is warm, it allocates nothing and takes
  /// no lock.
  virtual void replay(const Replay& arguments) const = 0;
  [[nodiscard]] virtual std::int64_t scratch_bytes() const { return 0; }
  /// Compiles whatever it would otherwise compile later.
  virtual void warm() const {}

  /// Whether it is a plan for many shapes, and whether that has run so much at this one that a plan
  /// of its own would pay.
  [[nodiscard]] virtual bool is_general() const { return false; }
  [[nodiscard]] virtual bool is_outgrown() const { return false; }

  /// Charges the thread's budget, if it has one, for a run of its tape on the device.
  void charge_for(const jit::Tape& tape, const Device& device) const;

 private:
  /// See `Demand`. They are worked out when a budget first asks.
  mutable std::atomic<double> work_ = -1;
  mutable std::atomic<double> library_bytes_ = 0;
};

/// A plan for many shapes that is moved from one to the next, by one thread at a time.
class Resizable : public Executable {
 public:
  [[nodiscard]] virtual std::shared_ptr<Resizable> copy() const = 0;
  /// `changes` is from `jit::Formulas::solve`. On the processor it allocates only for library
  /// calls.
  virtual void resize(const std::vector<std::int64_t>& changes) = 0;
};

/// Whatever is kept under a tape must keep its graph's routines and subplans alive, since the tape
/// names them by address.
using Routines = std::vector<std::shared_ptr<const void>>;
Routines routines_of(const jit::Graph& graph);

/// Pinned memory is that of the device's own `pin`.
enum class HostMemory : std::uint8_t { ordinary, pinned };

struct PinnedMemory {
  void* address;
  std::function<void()> release;
};

struct ForeignMemory {
  Location location;
  bool writable = true;
};

/// Work on a device takes effect in the order in which it was asked for, so memory that is released
/// may be used again at once. Only a copy may overtake, as far as `Buffer::last_use` allows.
class Device {
 public:
  explicit Device(std::string name) : name_(std::move(name)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// To and from the public handle.
  [[nodiscard]] ingot::Device handle() { return ingot::Device(*this); }
  static Device& of(ingot::Device handle) { return *handle.implementation_; }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] BufferPool& pool() { return pool_; }
  /// Whether `Buffer::memory` is an address that the host can use.
  [[nodiscard]] virtual bool is_host() const { return false; }

  /// False for one that only records.
  [[nodiscard]] virtual bool has_values() const { return true; }
  /// Whether it is an address at all, if only for the device.
  [[nodiscard]] virtual bool has_addresses() const { return true; }
  /// Its kind, as DLPack numbers them, and its number among those.
  [[nodiscard]] virtual std::pair<int, int> dlpack_id() const { return {kDLCPU, 0}; }
  /// The same hardware on the application's queue.
  virtual std::unique_ptr<Device> share(const std::string& name, const NativeHandles& handles);
  [[nodiscard]] virtual NativeHandles native_handles() const { return {}; }

  /// Whether its tapes may hold a `destination`.
  [[nodiscard]] virtual bool updates_in_place() const { return true; }
  /// Null if it interprets.
  [[nodiscard]] virtual const jit::Target* plans_for() const { return nullptr; }

  /// Memory aligned to at least 128 bytes, or null if there is not enough. `bytes` is never 0.
  virtual void* allocate(std::int64_t bytes) = 0;
  virtual void release(void* memory, std::int64_t bytes) noexcept = 0;
  /// Gives back the end of an allocation, if it can and fresh memory would cost more.
  virtual bool shrink(void* /*memory*/, std::int64_t /*bytes*/, std::int64_t /*fewer*/) noexcept {
    return false;
  }
  /// Both are done with the host's memory on return. `bytes` is never 0.
  virtual void upload(const Site& to, const void* from, std::int64_t bytes, HostMemory kind) = 0;
  virtual void download(void* to, const Site& from, std::int64_t bytes, HostMemory kind) = 0;
  /// Between bytes of this device that do not overlap.
  virtual void copy(const Site& to, const Site& from, std::int64_t bytes) = 0;
  /// Queues a copy from another device that is not the host. False if there is no direct way.
  virtual bool fetch(const Site& /*to*/, const Site& /*from*/, std::int64_t /*bytes*/) {
    return false;
  }
  /// Host memory, aligned alike, that it can copy with no staging. A device may need none.
  virtual std::optional<PinnedMemory> pin(std::int64_t /*bytes*/) { return std::nullopt; }
  /// Finds memory that may be the application's. Throws if it can tell that these bytes are not its
  /// own.
  virtual ForeignMemory locate(void* memory, std::int64_t byte_offset, std::int64_t /*bytes*/) {
    return {{nullptr, reinterpret_cast<std::intptr_t>(memory) + byte_offset}};
  }
  virtual void synchronize() {}

  /// The moment of all the work that was queued last. It stands still unless copies can overtake.
  [[nodiscard]] Moment now() const { return now_; }
  /// Comes before the launches of a plan, which take about as long as moving so many bytes.
  virtual void expect_work(std::int64_t /*bytes*/) {}
  /// Makes another library's queue, as DLPack numbers it, wait for the buffer's contents.
  virtual void hand_over(const Buffer& /*buffer*/, std::intptr_t /*queue*/) { synchronize(); }
  /// Makes later work wait for what other libraries have queued on the hardware, if it can.
  virtual void follow_others() noexcept {}

  /// Calls `work` with some of the numbers below `most`, on as many threads. It must not throw.
  virtual void run_side_by_side(int /*most*/, const std::function<void(int)>& work) { work(0); }

  /// The constant tables of lifted functions, by their addresses.
  Cache<jit::Tape, Placement>& constants() { return constants_; }

  /// What a plan is to serve: whichever the device finds best, probably many shapes, or just one.
  enum class Fit : std::uint8_t { any, general, exact };

  /// Whether it can run a kernel with no compiler. Its memory is then the host's.
  [[nodiscard]] virtual bool has_quick_path() const { return false; }
  /// Does what `Executable::run` would, if the graph is too small for a plan to pay. If it returns
  /// false, nothing has changed.
  virtual bool run_unplanned(const jit::Tape& /*tape*/, const Arguments& /*arguments*/,
                             Results& /*results*/) {
    return false;
  }
  /// Null unless it has a quick path.
  [[nodiscard]] Immediate* immediate() const { return immediate_; }

  /// Plans a tape whose sizes are in these formulas, which are being recorded. It gives null if
  /// each shape had better have its own plan.
  virtual std::shared_ptr<Resizable> prepare_resizable(const jit::Sizes& /*tape*/,
                                                       jit::Formulas& /*formulas*/) {
    return nullptr;
  }

  /// From the plan cache, or from `prepare`.
  std::shared_ptr<Executable> executable(const jit::Tape& tape, Fit fit = Fit::any);

 protected:
  Immediate* immediate_ = nullptr;

  void forget_plans() { plans_.clear(); }
  std::atomic<Moment>& clock() { return now_; }

 private:
  virtual std::shared_ptr<Executable> prepare(const jit::Tape& tape, Fit fit) = 0;

  std::string name_;
  std::atomic<Moment> now_ = 0;
  BufferPool pool_{*this};
  Cache<jit::Tape, Executable> plans_{1024};
  Cache<jit::Tape, Placement> constants_{256};
};

}  // namespace ingot::runtime
