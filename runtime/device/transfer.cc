#include "runtime/device/transfer.h"

#include <algorithm>
#include <memory>

#include "runtime/device/device.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"

namespace ingot::runtime {
namespace {

HostMemory kind_of(const Site& host, const Device& device) {
  return host.buffer->pinned_for == &device ? HostMemory::pinned : HostMemory::ordinary;
}

void copy_through_host(const Site& to, const Site& from, std::int64_t bytes) {
  const std::int64_t most = std::min<std::int64_t>(bytes, 64 << 20);
  const auto staged = std::make_unique_for_overwrite<std::byte[]>(most);
  for (std::int64_t done = 0; done < bytes; done += most) {
    const std::int64_t piece = std::min(bytes - done, most);
    from.device().download(staged.get(), from + done, piece, HostMemory::ordinary);
    to.device().upload(to + done, staged.get(), piece, HostMemory::ordinary);
  }
}

}  // namespace

void copy_bytes(const Site& to, const Site& from, std::int64_t bytes) {
  from.buffer->verify();
  if (bytes == 0) return;
  Device& source = from.device();
  Device& target = to.device();
  const Event event(&source == &target ? "copy" : "transfer", source.name(), target.name(), bytes,
                    bytes);
  const bool is_borrowed = from.buffer->origin() == BufferOrigin::borrowed;
  if (&source == &target) {
    target.copy(to, from, bytes);
    if (is_borrowed) target.synchronize();
  } else if (source.is_host()) {
    target.upload(to, from.address(), bytes, kind_of(from, target));
  } else if (target.is_host()) {
    source.download(to.address(), from, bytes, kind_of(to, source));
  } else if (target.fetch(to, from, bytes)) {
    if (is_borrowed) source.synchronize();
  } else {
    copy_through_host(to, from, bytes);
  }
  counters.transfers.add(&source != &target);
  counters.bytes_written.add(bytes);
}

Site duplicate(const Site& from, std::int64_t bytes, Device& device) {
  Site copy = {device.pool().allocate(bytes, BufferPool::Filler::copy)};
  copy_bytes(copy, from, bytes);
  return copy;
}

}  // namespace ingot::runtime
