// Arrays on the application's memory, with no copy.
#pragma once

#include <ingot/array.h>
#include <ingot/strided_view.h>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

namespace ingot {

/// Memory whose type is known only at run time, or that has no address.
struct RawMemory {
  /// A host or CUDA pointer, or a `cl_mem` made in the context of `native_handles(device)`.
  void* handle = nullptr;
  DType dtype = float64;
  /// From the handle to the element whose indices are all 0.
  std::size_t byte_offset = 0;
  bool read_only = false;
};

struct BorrowOptions {
  /// Where the memory is. Left out, it is on the host, whatever the default device.
  std::optional<Device> device = {};
  /// Makes an access fail if it would leave this memory behind with old values.
  bool keep_current = false;
};

struct AdoptOptions {
  /// Where the memory is. Left out, it is on the host, whatever the default device.
  std::optional<Device> device = {};
};

namespace detail {
/// Refuses a pointer for a device that has none.
RawMemory raw_memory(const void* data, DType dtype, bool read_only, std::optional<Device> device);
}  // namespace detail

/// A view of memory that stays the caller's. Keep it alive while a view of it or a pending
/// expression on it exists, and unchanged while such an expression is pending; `make_private` ends
/// both duties. Only `eval_into` and a write access change it.
Array borrow(const RawMemory& memory, const Shape& shape, const Layout& layout = row_major,
             const BorrowOptions& options = {});

/// The same for a host or CUDA pointer. One to const is read-only.
template <detail::MaybeConstElement T>
Array borrow(T* data, const Shape& shape, const Layout& layout = row_major,
             const BorrowOptions& options = {}) {
  return borrow(detail::raw_memory(data, dtype_of<std::remove_const_t<T>>, std::is_const_v<T>,
                                   options.device),
                shape, layout, options);
}

/// Either of those, row-major.
template <class Memory = RawMemory>
  requires std::same_as<Memory, RawMemory> || std::is_pointer_v<Memory>
Array borrow(Memory memory, const Shape& shape, const BorrowOptions& options) {
  return borrow(memory, shape, row_major, options);
}

/// The same for a `StridedView`, a span, a vector, or an Eigen map, matrix or block.
template <class Memory>
  requires requires(Memory memory) { StridedView(static_cast<Memory&&>(memory)); }
Array borrow(Memory&& memory, const BorrowOptions& options = {}) {
  const StridedView view(std::forward<Memory>(memory));
  return borrow(view.data(), view.shape(), view.strides(), options);
}

/// An ordinary array that takes the memory over. `deleter` is called once, on any thread, when
/// Ingot and the device are done with it; it must not throw. If `adopt` throws, the memory stays
/// the caller's.
Array adopt(const RawMemory& memory, const Shape& shape, std::function<void()> deleter,
            const Layout& layout = row_major, const AdoptOptions& options = {});

/// The same for a host or CUDA pointer, which the deleter receives. The deleter may be move-only.
template <Element T, std::invocable<T*> Deleter>
Array adopt(T* data, const Shape& shape, Deleter deleter, const Layout& layout = row_major,
            const AdoptOptions& options = {}) {
  return adopt(
      detail::raw_memory(data, dtype_of<T>, false, options.device), shape,
      [data, shared = std::make_shared<Deleter>(std::move(deleter))] { (*shared)(data); }, layout,
      options);
}

}  // namespace ingot
