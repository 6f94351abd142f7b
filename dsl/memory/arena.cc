#include <fmt/format.h>
#include <ingot/arena.h>
#include <ingot/eval_into.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <ostream>

#include "dsl/core/promotion.h"
#include "jit/support/fail.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"
#include "runtime/device/transfer.h"
#include "runtime/graph/loans.h"
#include "runtime/observe/counters.h"
#include "runtime/support/graph_lock.h"

namespace ingot {
namespace {

/// A buffer that Ingot owns, and whose arrays are loans.
struct Block {
  Block() = default;
  explicit Block(runtime::Ref<runtime::Buffer> memory) : site{std::move(memory)} {
    if (bytes() > 0) location = site.device().locate(site.buffer->memory(), 0, bytes()).location;
  }

  [[nodiscard]] std::int64_t bytes() const { return site.buffer->bytes(); }

  /// `reach` is in bytes from the start of the block, and holds `first`.
  Array array(std::int64_t first, runtime::Interval reach, DType dtype, const Shape& shape,
              const Strides& strides) const {
    const runtime::Loan terms = {
        .location = location + reach.begin, .writable = true, .keep_current = true};
    return dsl::wrap(
        dsl::Node::evaluated(site.device(), dtype, shape,
                             {runtime::lend(site + reach.begin, reach.size(), terms),
                              (first - reach.begin) / static_cast<int>(itemsize(dtype)), strides}));
  }

  runtime::Site site;
  runtime::Location location;
};

Block allocate(std::size_t size, const ArenaOptions& options) {
  if (size > std::size_t{jit::most_elements})
    fail<MemoryError>("Arena: {} bytes are more than any device has", size);
  const auto bytes = static_cast<std::int64_t>(size);
  runtime::Device* device = &dsl::device_or_default(options.device);
  if (options.pinned_for && !device->is_host()) {
    if (options.device)
      fail<ArgumentError>("Arena: pinned memory is the host's, not {}'s", device->name());
    device = &runtime::host_device();
  }
  if (options.pinned_for && bytes > 0) {
    device->pool().require_room(bytes);
    if (auto pinned = runtime::Device::of(*options.pinned_for).pin(bytes)) {
      Block block(device->pool().enrol(pinned->address, bytes, BufferOrigin::adopted,
                                       std::move(pinned->release)));
      block.site.buffer->pinned_for = &runtime::Device::of(*options.pinned_for);
      runtime::counters.allocations.add(1);
      return block;
    }
  }
  return Block(device->pool().allocate(bytes));
}

ArenaEntry describe(std::string_view caller, std::string_view name, const Shape& shape, DType dtype,
                    Order order) {
  dsl::check_dtype(caller, dtype);
  jit::check_shape(caller, shape);
  return {std::string(name),
          dtype,
          shape,
          jit::strides_in(order, shape),
          {},
          jit::element_count(shape) * itemsize(dtype)};
}

bool are_alike(const ArenaEntry& a, const ArenaEntry& b) {
  return a.name == b.name && a.dtype == b.dtype && a.shape == b.shape && a.strides == b.strides;
}

}  // namespace

struct Arena::State {
  struct Named {
    ArenaEntry entry;
    /// The arena's, or a workspace's own.
    Block block;

    Array array() const {
      const auto first = static_cast<std::int64_t>(entry.byte_offset.value_or(0));
      const std::int64_t bytes =
          jit::element_count(entry.shape) * static_cast<int>(itemsize(entry.dtype));
      return block.array(first, {first, first + bytes}, entry.dtype, entry.shape, entry.strides);
    }
  };

  Named* find(std::string_view name) {
    const auto found = numbers.find(name);
    return found == numbers.end() ? nullptr : &all[found->second];
  }

  Array add(const ArenaEntry& entry, const Block& memory) {
    numbers.emplace(entry.name, all.size());
    return all.emplace_back(Named{entry, memory}).array();
  }

  [[nodiscard]] std::vector<ArenaEntry> carved() const {
    std::vector<ArenaEntry> entries;
    for (const Named& each : all) {
      if (each.entry.byte_offset) entries.push_back(each.entry);
    }
    return entries;
  }

  Block block;
  std::size_t used = 0;
  std::vector<Named> all = {};
  std::map<std::string, std::size_t, std::less<>> numbers = {};
};

Arena::Arena(std::unique_ptr<State> state) : state_(std::move(state)) {}
Arena::Arena(Arena&& other) noexcept = default;
Arena& Arena::operator=(Arena&& other) noexcept = default;
Arena::~Arena() = default;

Arena::Arena(std::size_t bytes, const ArenaOptions& options)
    : state_(new State{allocate(bytes, options)}) {
  if (runtime::Device::of(device()).is_host()) {
    std::memset(state_->block.site.address(), 0, bytes);
  } else {
    eval_into(view(0, bytes, uint8), 0);
  }
}

Arena::State& Arena::state() const {
  if (state_ == nullptr) fail<ArgumentError>("the arena was moved from");
  return *state_;
}

Device Arena::device() const { return state().block.site.device().handle(); }
std::size_t Arena::capacity() const { return state().block.bytes(); }
std::size_t Arena::used() const { return state().used; }
bool Arena::contains(std::string_view name) const { return state().find(name) != nullptr; }

Array Arena::carve(std::string_view name, const Shape& shape, DType dtype, Order order) {
  ArenaEntry entry = describe("carve", name, shape, dtype, order);
  if (const State::Named* taken = state().find(name)) {
    const ArenaEntry& old = taken->entry;
    fail<ArgumentError>(
        "carve: the arena already has '{}': {} of shape {}, {} bytes {}", name,
        to_string(old.dtype), to_string(old.shape), old.bytes,
        old.byte_offset ? fmt::format("at offset {}", *old.byte_offset) : "in a workspace");
  }
  const std::size_t aligned = (used() + alignment - 1) / alignment * alignment;
  const std::size_t start = entry.bytes > 0 ? aligned : used() / alignment * alignment;
  if (start + entry.bytes > capacity()) {
    fail<MemoryError>("carve: '{}' needs {} bytes at offset {}, but the arena has {} in all", name,
                      entry.bytes, start, capacity());
  }
  entry.byte_offset = start;
  state().used = std::max(used(), start + entry.bytes);
  return state().add(entry, state().block);
}

Array Arena::workspace(std::string_view name, const Shape& shape, DType dtype, Order order) {
  ArenaEntry entry = describe("workspace", name, shape, dtype, order);
  const auto new_block = [&] { return allocate(entry.bytes, {.device = device()}); };
  State::Named* const known = state().find(name);
  if (known == nullptr) return state().add(entry, new_block());
  if (known->entry.byte_offset) {
    fail<ArgumentError>(
        "workspace: '{}' is carved, and cannot be resized from {} bytes to {}; choose another name",
        name, known->entry.bytes, entry.bytes);
  }
  if (entry.bytes > known->entry.bytes) known->block = new_block();
  entry.bytes = known->block.bytes();
  known->entry = entry;
  return known->array();
}

Array Arena::at(std::string_view name) const {
  if (const State::Named* found = state().find(name)) return found->array();
  std::string known;
  for (const State::Named& each : state().all) {
    if (known.size() > 200) {
      known += ", ...";
      break;
    }
    known += fmt::format("{}'{}'", known.empty() ? "" : ", ", each.entry.name);
  }
  fail<ArgumentError>("the arena has no '{}'; it has {}", name,
                      known.empty() ? "no arrays" : known);
}

std::vector<ArenaEntry> Arena::entries() const {
  std::vector<ArenaEntry> entries(state().all.size());
  std::ranges::transform(state().all, entries.begin(), &State::Named::entry);
  return entries;
}

Array Arena::view(std::size_t byte_offset, const Shape& shape, DType dtype,
                  const Layout& layout) const {
  dsl::check_dtype("view", dtype);
  const Strides strides = layout.strides_for(shape);
  if (byte_offset > capacity()) {
    fail<IndexError>("view: offset {} is past the arena's {} bytes", byte_offset, capacity());
  }
  if (byte_offset % itemsize(dtype) != 0) {
    fail<ArgumentError>("view: offset {} is not a multiple of {}, the size of a {}", byte_offset,
                        itemsize(dtype), to_string(dtype));
  }
  const auto first = static_cast<std::int64_t>(byte_offset);
  const runtime::Interval reach =
      runtime::Footprint{{nullptr, first}, static_cast<int>(itemsize(dtype)), shape, strides}
          .reach();
  if (reach.begin < 0 || std::cmp_greater(reach.end, capacity())) {
    fail<IndexError>("view: {} of shape {} spans bytes {} to {}, but the arena has {}",
                     to_string(dtype), to_string(shape), reach.begin, reach.end, capacity());
  }
  return state().block.array(first, reach, dtype, shape, strides);
}

Arena Arena::to(const ArenaOptions& options) const {
  Arena result(std::make_unique<State>(State{allocate(capacity(), options), used()}));
  for (const ArenaEntry& entry : state().carved())
    std::ignore = result.state_->add(entry, result.state_->block);
  result.copy_from(*this);
  return result;
}

void Arena::copy_from(const Arena& source) {
  if (source.capacity() != capacity()) {
    fail<ArgumentError>("copy_from: the source has {} bytes, but this arena {}", source.capacity(),
                        capacity());
  }
  const std::vector<ArenaEntry> own = state().carved();
  const std::vector<ArenaEntry> theirs = source.state().carved();
  if (const auto [a, b] = std::ranges::mismatch(own, theirs, are_alike);
      a != own.end() || b != theirs.end()) {
    fail<ArgumentError>("copy_from: the arenas are carved differently, from '{}' on",
                        (a != own.end() ? a : b)->name);
  }
  if (&source == this) return;
  const Block& block = state().block;
  {
    const std::scoped_lock lock(runtime::graph_lock());
    runtime::preserve_all({block.location, block.bytes()});
  }
  runtime::copy_bytes(block.site, source.state().block.site, block.bytes());
}

std::ostream& operator<<(std::ostream& out, const Arena& arena) {
  out << fmt::format("arena on {}: {} of {} bytes used\n", arena.device().name(), arena.used(),
                     arena.capacity());
  for (const ArenaEntry& entry : arena.entries()) {
    out << fmt::format("{:>12} {:>12}  {}: {} {}\n",
                       entry.byte_offset ? std::to_string(*entry.byte_offset) : "workspace",
                       entry.bytes, entry.name, to_string(entry.dtype), to_string(entry.shape));
  }
  return out;
}

}  // namespace ingot
