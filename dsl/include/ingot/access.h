// Raw pointers to an array's elements on any device, each good for one scope.
//
// | form              | brings the values | other copies | changes the array |
// | ----------------- | ----------------- | ------------ | ----------------- |
// | `ReadAccess`      | yes               | kept         | no                |
// | `ReadWriteAccess` | yes               | dropped      | yes               |
// | `WriteAccess`     | no                | dropped      | yes               |
// | `ScratchAccess`   | yes               | kept         | no                |
//
// The device has finished its queued work when an access begins. Finish your own before it ends.
#pragma once

#include <ingot/array.h>
#include <ingot/strided_view.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>

namespace ingot {

namespace runtime {
class Buffer;
}

struct AccessOptions {
  /// Where the pointer is wanted. Left out, it is the array's device.
  std::optional<Device> device = {};
  /// Takes the elements as they lie. Otherwise they are made dense and row-major, if need be by a
  /// copy.
  bool strided = false;
};

namespace detail {

enum class AccessMode : std::uint8_t { read, read_write, write, scratch };

/// An access without its type.
class RawAccess {
 public:
  RawAccess(const RawAccess&) = delete;
  RawAccess& operator=(const RawAccess&) = delete;

  /// The device's handle on the buffer, such as a `cl_mem`, and where the first element lies in it.
  [[nodiscard]] void* memory() const { return memory_; }
  [[nodiscard]] std::size_t byte_offset() const { return byte_offset_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Shape shape() const { return held_.shape(); }
  [[nodiscard]] Strides strides() const { return held_.strides(); }
  [[nodiscard]] std::int64_t size() const { return held_.size(); }

 protected:
  /// A write replaces `x`. Scratch may empty it.
  RawAccess(Array& x, DType dtype, AccessMode mode, const AccessOptions& options);
  RawAccess(Array&& x, DType dtype, AccessMode mode, const AccessOptions& options)
      : RawAccess(x, dtype, mode, options) {}
  ~RawAccess();

  /// Both throw if the memory is not of that kind.
  [[nodiscard]] void* address() const;
  [[nodiscard]] void* host_address() const;

 private:
  Array held_;
  Device device_;
  /// Held apart from the array, which `make_private` may move.
  runtime::Buffer* buffer_;
  void* memory_;
  std::size_t byte_offset_;
  bool writes_;
  int exceptions_ = std::uncaught_exceptions();
};

template <class T>
class TypedAccess : public RawAccess {
 public:
  /// The first element, as a host or CUDA pointer. On OpenCL it throws; use `memory()`.
  [[nodiscard]] T* data() const { return static_cast<T*>(address()); }
  /// Both throw unless the memory is the host's, and `span` unless it is contiguous.
  [[nodiscard]] StridedView<T> view() const {
    return {static_cast<T*>(host_address()), shape(), strides()};
  }
  [[nodiscard]] std::span<T> span() const { return view().span(); }

 protected:
  using RawAccess::RawAccess;
};

}  // namespace detail

/// The values stay as they are for the whole scope, whatever happens to the handle. But on borrowed
/// or arena memory it is a view, and sees what is written there.
template <Element T>
class ReadAccess : public detail::TypedAccess<const T> {
 public:
  [[nodiscard]] explicit ReadAccess(Array x, const AccessOptions& options = {})
      : detail::TypedAccess<const T>(std::move(x), dtype_of<T>, detail::AccessMode::read, options) {
  }
};

/// Only this handle changes: if it shares its memory, it gets its own first. It stays an array of
/// its device. Until the scope ends, using its values throws. On writable borrowed or arena memory
/// it writes there or throws, unless the handle is a copy of another.
template <Element T>
class ReadWriteAccess : public detail::TypedAccess<T> {
 public:
  [[nodiscard]] explicit ReadWriteAccess(Array& x, const AccessOptions& options = {})
      : detail::TypedAccess<T>(x, dtype_of<T>, detail::AccessMode::read_write, options) {}
};

/// The same, but the elements start unspecified. Write them all.
template <Element T>
class WriteAccess : public detail::TypedAccess<T> {
 public:
  [[nodiscard]] explicit WriteAccess(Array& x, const AccessOptions& options = {})
      : detail::TypedAccess<T>(x, dtype_of<T>, detail::AccessMode::write, options) {}
};

/// A copy to spoil. If the array is given up and nothing else shares its memory, it is that memory.
template <Element T>
class ScratchAccess : public detail::TypedAccess<T> {
 public:
  [[nodiscard]] explicit ScratchAccess(Array x, const AccessOptions& options = {})
      : detail::TypedAccess<T>(std::move(x), dtype_of<T>, detail::AccessMode::scratch, options) {}
};

}  // namespace ingot
