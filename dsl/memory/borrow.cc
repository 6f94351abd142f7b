#include <ingot/borrow.h>

#include "dsl/core/promotion.h"
#include "dsl/memory/foreign.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"
#include "runtime/graph/loans.h"

namespace ingot {
namespace {

/// Foreign memory that has been checked, from its lowest element to its highest.
class Foreign {
 public:
  Foreign(std::string_view caller, const RawMemory& memory, const Shape& shape,
          const Layout& layout, std::optional<Device> device)
      : memory_(memory),
        shape_(shape),
        strides_(layout.strides_for(shape)),
        device_(dsl::holder_of_memory(device)) {
    dsl::check_dtype(caller, memory.dtype);
    if (jit::element_count(shape) == 0) return;
    if (memory.handle == nullptr) fail<ArgumentError>("{}: the memory is null", caller);
    if (memory.byte_offset > std::size_t{jit::most_elements}) {
      fail<ArgumentError>("{}: the offset, {} bytes, is too large", caller, memory.byte_offset);
    }
    check_alignment(caller);
    reach_ = runtime::Footprint{{}, element_bytes(), shape_, strides_}.reach();
    start_ = static_cast<std::int64_t>(memory.byte_offset) + reach_.begin;
    found_ = device_.locate(memory.handle, start_, reach_.size());
  }

  [[nodiscard]] bool is_writable() const { return found_.writable && !memory_.read_only; }

  Array borrowed(bool keep_current, std::function<void()> release = {}) {
    return on(runtime::lend(
        enrol(BufferOrigin::borrowed, std::move(release)), reach_.size(),
        {.location = found_.location, .writable = is_writable(), .keep_current = keep_current}));
  }

  Array adopted(std::function<void()> deleter) {
    return on(std::make_shared<runtime::Storage>(enrol(BufferOrigin::adopted, std::move(deleter)),
                                                 reach_.size()));
  }

 private:
  [[nodiscard]] std::int64_t element_bytes() const { return jit::bytes_of(memory_.dtype); }

  void check_alignment(std::string_view caller) const {
    const bool addressed = device_.has_addresses();
    const std::size_t unit = itemsize(addressed ? jit::part_type(memory_.dtype) : memory_.dtype);
    const std::size_t first =
        (addressed ? reinterpret_cast<std::uintptr_t>(memory_.handle) : 0) + memory_.byte_offset;
    if (first % unit == 0) return;
    fail<ArgumentError>("{}: {} needs an alignment of {} bytes, but the memory starts at {:#x}",
                        caller, to_string(memory_.dtype), unit, first);
  }

  runtime::Site enrol(BufferOrigin origin, std::function<void()> deleter) {
    const auto [lowest, offset] = dsl::folded(device_, memory_.handle, start_);
    return {device_.pool().enrol(lowest, reach_.size(), origin, std::move(deleter)), offset};
  }

  Array on(std::shared_ptr<runtime::Storage> storage) {
    return dsl::wrap(
        dsl::Node::evaluated(device_, memory_.dtype, shape_,
                             {std::move(storage), -reach_.begin / element_bytes(), strides_}));
  }

  const RawMemory& memory_;
  const Shape& shape_;
  Strides strides_;
  runtime::Device& device_;
  /// In bytes from the first element.
  runtime::Interval reach_;
  /// In bytes from the handle to the lowest element.
  std::int64_t start_ = 0;
  runtime::ForeignMemory found_;
};

}  // namespace

RawMemory detail::raw_memory(const void* data, DType dtype, bool read_only,
                             std::optional<Device> device) {
  if (device && !runtime::Device::of(*device).has_addresses()) {
    fail<DeviceError>("memory on {} has no pointers; pass its cl_mem as a RawMemory",
                      device->name());
  }
  return {.handle = const_cast<void*>(data), .dtype = dtype, .read_only = read_only};
}

Array borrow(const RawMemory& memory, const Shape& shape, const Layout& layout,
             const BorrowOptions& options) {
  return Foreign("borrow", memory, shape, layout, options.device).borrowed(options.keep_current);
}

Array dsl::borrow_until(std::string_view caller, const RawMemory& memory, const Shape& shape,
                        const Layout& layout, Device device, std::function<void()> release) {
  return Foreign(caller, memory, shape, layout, device).borrowed(false, std::move(release));
}

Array adopt(const RawMemory& memory, const Shape& shape, std::function<void()> deleter,
            const Layout& layout, const AdoptOptions& options) {
  Foreign foreign("adopt", memory, shape, layout, options.device);
  if (!deleter) fail<ArgumentError>("adopt: the deleter is empty; to keep the memory, borrow it");
  if (!foreign.is_writable()) {
    fail<ArgumentError>(
        "adopt: Ingot may overwrite memory that it owns, but this is read-only; borrow it");
  }
  return foreign.adopted(std::move(deleter));
}

}  // namespace ingot
