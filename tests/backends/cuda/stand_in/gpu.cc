#include "tests/backends/cuda/stand_in/gpu.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace stand_in {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t alignment = 256;
constexpr std::size_t queue_capacity = 1024;

constexpr std::size_t round_up(std::size_t n, std::size_t unit) {
  return (n + unit - 1) / unit * unit;
}

}  // namespace

// The memory ends at a guard page and starts as rubbish.
int Gpu::allocate(Address* address, std::size_t bytes) {
  if (bytes == 0) return invalid_value;
  if (bytes > memory_bytes - used_) return out_of_memory;
  const std::size_t usable = round_up(bytes, page);
  void* const mapped = mmap(nullptr, usable + 2 * page, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return out_of_memory;
  auto* const mapping = static_cast<std::byte*>(mapped);
  mprotect(mapping + page, usable, PROT_READ | PROT_WRITE);
  std::byte* const start = mapping + page + usable - round_up(bytes, alignment);
  std::memset(start, 0xa5, std::min<std::size_t>(bytes, 1 << 20));
  *address = reinterpret_cast<Address>(start) | tag_;
  allocations_[*address] = {bytes, mapping, usable + 2 * page};
  used_ += bytes;
  return success;
}

int Gpu::free(Address address) {
  const auto node = allocations_.extract(address);
  if (node.empty()) return invalid_value;
  munmap(node.mapped().mapping, node.mapped().mapped_bytes);
  used_ -= node.mapped().bytes;
  return success;
}

std::byte* Gpu::locate(Address address, std::size_t bytes) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  if (bytes > allocation.bytes || address - start > allocation.bytes - bytes) return nullptr;
  return reinterpret_cast<std::byte*>(address ^ tag_);
}

std::pair<Address, std::size_t> Gpu::allocation_at(Address address) const {
  if (locate(address, 1) == nullptr) return {};
  const auto& [start, allocation] = *std::prev(allocations_.upper_bound(address));
  return {start, allocation.bytes};
}

Stream* Gpu::create_stream() { return streams.emplace_back(new Stream(*this)); }

Stream* Gpu::resolve(Stream* handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number != 1 && number != 2) return handle;
  Stream*& stream = default_streams_[handle];
  if (stream == nullptr) stream = create_stream();
  return stream;
}

void Stream::follow(Point other) {
  enqueue([] { return success; });
  followed_.emplace_back(position(), other);
}

void Stream::enqueue(Work work) {
  if (queue_.size() == queue_capacity) run_until(finished_ + 1);
  queue_.push_back(std::move(work));
}

int Stream::run_until(std::size_t position) {
  while (!followed_.empty() && followed_.front().first <= position) {
    const Point other = followed_.front().second;
    followed_.pop_front();
    other.stream->run_until(other.position);
  }
  for (; finished_ < position; ++finished_) {
    if (gpu.fault == success) gpu.fault = queue_.front()();
    queue_.pop_front();
  }
  return gpu.fault;
}

}  // namespace stand_in
