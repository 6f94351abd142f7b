#include <ingot/access.h>

#include <array>

#include "dsl/core/placing.h"
#include "dsl/memory/export.h"
#include "jit/support/fail.h"
#include "runtime/device/device.h"
#include "runtime/device/transfer.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"
#include "runtime/observe/events.h"
#include "runtime/support/graph_lock.h"

namespace ingot::detail {
namespace {

using dsl::Node;
using dsl::node_of;
using runtime::graph_lock;
using runtime::Site;
using runtime::Storage;

constexpr std::string_view not_dense = "it is not dense and row-major; ask for .strided = true";

std::string_view name_of(AccessMode mode) {
  constexpr std::array names = {"ReadAccess", "ReadWriteAccess", "WriteAccess", "ScratchAccess"};
  return names[static_cast<int>(mode)];
}

Storage& storage_of(const Array& x) { return *node_of(x).placement()->storage; }

/// Finds or makes the array whose memory an access hands out.
class Request {
 public:
  Request(AccessMode mode, runtime::Device& device, bool strided)
      : mode_(mode), device_(device), strided_(strided) {}

  Array to_read(const Array& x) const {
    runtime::evaluate(node_of(x));
    Array there = x;
    if (!storage_of(x).guarded || !can_reach(runtime::nearest_site(storage_of(x), device_))) {
      const Array source = dsl::portable(x, device_);
      there = dsl::with_storage(source, device_, runtime::mirror(storage_of(source), device_));
    }
    return suits(node_of(there)) ? there : to_read(dsl::dense_copy(there));
  }

  /// Nothing else refers to the result's storage, but perhaps `x`.
  Array to_write(const Array& x) const {
    if (mode_ != AccessMode::write) runtime::evaluate(node_of(x));
    if (node_of(x).placement() != nullptr) {
      if (std::optional<Array> same = in_place(x)) return std::move(*same);
    }
    if (mode_ == AccessMode::write) return blank_like(node_of(x));
    if (!suits(node_of(x)) || !dsl::fills_storage(node_of(x))) {
      const Array dense = dsl::dense_copy(x);
      return on_own_storage(
          x, dense, &node_of(x).device() == &device_ ? storage_of(dense).site : copied(dense));
    }
    return on_own_storage(x, x, copied(x));
  }

 private:
  [[nodiscard]] bool can_reach(const Site& site) const {
    return &site.device() == &device_ || (site.device().is_host() && device_.is_host());
  }

  [[nodiscard]] bool suits(const Node& leaf) const {
    const Strides& strides = leaf.placement()->strides;
    if (!strided_) return jit::is_row_major(leaf.shape(), strides);
    return mode_ == AccessMode::read || runtime::has_distinct_elements(leaf.shape(), strides);
  }

  /// Why the memory of `x` cannot be written as it is, if it cannot.
  [[nodiscard]] std::string_view obstacle(const Node& leaf) const {
    const std::shared_ptr<Storage>& storage = leaf.placement()->storage;
    if (storage->loan != nullptr && !storage->loan->writable) return "it is read-only";
    if (storage->loan != nullptr && !can_reach(storage->site)) return "it is on another device";
    if (leaf.references() > 1 || storage.use_count() > 1) {
      return "other handles or views share it, which eval_into allows";
    }
    if (suits(leaf)) return {};
    return strided_ ? "its elements may coincide" : not_dense;
  }

  [[nodiscard]] std::optional<Array> in_place(const Array& x) const {
    const Node& leaf = node_of(x);
    Storage& storage = storage_of(x);
    const std::scoped_lock lock(graph_lock());
    storage.make_readable();
    const std::string_view reason = obstacle(leaf);
    if (storage.loan == nullptr) {
      if (!reason.empty() || !storage.withdraw(device_)) return std::nullopt;
      if (mode_ == AccessMode::write) storage.site.buffer->verdict = nullptr;
      return x;
    }
    if (mode_ == AccessMode::scratch) return std::nullopt;
    if (reason.empty()) {
      runtime::preserve_all(footprint_of(leaf));
      return x;
    }
    if (reason == not_dense && !storage.loan->keep_current) {
      fail<ArgumentError>(
          "{}: a write would miss the borrowed memory: {}, or call make_private first",
          name_of(mode_), reason);
    }
    if (!storage.loan->keep_current) {
      if (!storage.loan->writable || !dsl::stands_for_memory(x)) return std::nullopt;
      fail<ArgumentError>(
          "{}: a write would leave the borrowed memory behind: {}. To write to it use eval_into; "
          "for a new value, access a copy of the handle",
          name_of(mode_), reason);
    }
    fail<ArgumentError>(
        "{}: the array's memory on {} must stay current, but a write on {} would leave it behind: "
        "{}",
        name_of(mode_), leaf.device().name(), device_.name(), reason);
  }

  [[nodiscard]] Site copied(const Array& x) const {
    return runtime::duplicate(runtime::nearest_site(storage_of(x), device_), storage_of(x).bytes,
                              device_);
  }

  /// An array of the device of `x`, laid out as `model`.
  static Array on_own_storage(const Array& x, const Array& model, Site site) {
    const runtime::Placement& placement = *node_of(model).placement();
    return dsl::wrap(
        Node::evaluated(node_of(x).device(), x.dtype(), x.shape(),
                        {std::make_shared<Storage>(std::move(site), placement.storage->bytes),
                         placement.offset, placement.strides}));
  }

  [[nodiscard]] Array blank_like(const Node& node) const {
    return dsl::wrap(
        Node::evaluated(node.device(), node.type(), node.shape(),
                        runtime::Placement::filling(device_.pool().allocate(node.bytes()),
                                                    jit::row_major_strides(node.shape()))));
  }

  AccessMode mode_;
  runtime::Device& device_;
  bool strided_;
};

}  // namespace

RawAccess::RawAccess(Array& x, DType dtype, AccessMode mode, const AccessOptions& options)
    : device_(options.device.value_or(x.device())),
      writes_(mode == AccessMode::read_write || mode == AccessMode::write) {
  if (dtype != x.dtype()) {
    fail<TypeError>("{}: the array is {}, not {}; convert it with astype", name_of(mode),
                    to_string(x.dtype()), to_string(dtype));
  }
  if (mode != AccessMode::write) dsl::History::refuse(name_of(mode), x);
  const Request request(mode, runtime::Device::of(device_), options.strided);
  held_ = mode == AccessMode::read ? request.to_read(x) : request.to_write(x);
  // A node that was once pending cannot be guarded.
  if (node_of(held_).kind() != jit::NodeKind::input) {
    held_ = dsl::with_storage(held_, node_of(held_).device(), node_of(held_).placement()->storage);
  }
  runtime::nearest_site(storage_of(held_), runtime::Device::of(device_)).buffer->lose_track();
  runtime::Device::of(device_).synchronize();
  if (mode != AccessMode::read) x = writes_ ? held_ : Array();

  Storage& storage = storage_of(held_);
  const std::scoped_lock lock(graph_lock());
  storage.restore();
  buffer_ = runtime::Ref(storage.site.buffer).detach();
  memory_ = buffer_->memory();
  byte_offset_ = storage.site.byte_offset +
                 node_of(held_).placement()->offset * node_of(held_).element_bytes();
  if (writes_) storage.guarded = storage.writing = true;
}

RawAccess::~RawAccess() {
  buffer_->release();
  if (!writes_) return;
  Storage& storage = storage_of(held_);
  const std::scoped_lock lock(graph_lock());
  storage.writing = false;
  storage.guarded = storage.loan != nullptr;
  if (std::uncaught_exceptions() > exceptions_) return;
  try {
    runtime::note_written(storage);
  } catch (const std::exception& error) {
    runtime::log(LogLevel::warning, error.what());
  }
}

void* RawAccess::address() const {
  if (!runtime::Device::of(device_).has_addresses()) {
    fail<DeviceError>(
        "memory on {} has no pointers; use memory() and byte_offset(), or ask for the host with "
        ".device",
        device_.name());
  }
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory_) + byte_offset_);
}

void* RawAccess::host_address() const {
  if (runtime::Device::of(device_).is_host()) return address();
  fail<DeviceError>("the host cannot read memory on {}; ask for the host with .device",
                    device_.name());
}

}  // namespace ingot::detail

ingot::Array ingot::dsl::readable_as_it_lies(const Array& x) {
  return detail::Request(detail::AccessMode::read, node_of(x).device(), true).to_read(x);
}
