// One pretended GPU: memory that the host cannot touch, and streams that do nothing until they
// must.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>

namespace stand_in {

using Address = std::uint64_t;

/// The values of `CUresult`.
enum Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  invalid_handle = 400,
  not_found = 500,
  illegal_address = 700,
  out_of_resources = 701,
  illegal_instruction = 715,
  misaligned_address = 716,
};

/// It is also the GPU's primary context.
class Gpu {
 public:
  Gpu(int ordinal, int architecture, std::size_t memory_bytes)
      : architecture(architecture), memory_bytes(memory_bytes), tag_(Address(ordinal + 1) << 60) {}

  int allocate(Address* address, std::size_t bytes);
  int free(Address address);
  /// The host's view of a range, or null unless it lies within one live allocation.
  [[nodiscard]] std::byte* locate(Address address, std::size_t bytes) const;

  /// The start and the size of the allocation that holds an address. The size is 0 if none does.
  [[nodiscard]] std::pair<Address, std::size_t> allocation_at(Address address) const;

  const int architecture;
  const std::size_t memory_bytes;
  /// The first failure of queued work. Every later call returns it.
  int fault = success;

 private:
  struct Allocation {
    std::size_t bytes;
    std::byte* mapping;
    std::size_t mapped_bytes;
  };

  /// Set in every device address, which makes it one that x86-64 refuses.
  Address tag_;
  std::map<Address, Allocation> allocations_;
  std::size_t used_ = 0;
};

class Stream {
 public:
  explicit Stream(Gpu& gpu) : gpu(gpu) {}

  /// `work` returns a status. It runs when somebody waits for it, or when the queue is full.
  void enqueue(std::function<int()> work);
  /// The number of things ever queued.
  [[nodiscard]] std::size_t position() const { return finished_ + queue_.size(); }
  int run_until(std::size_t position);

  Gpu& gpu;

 private:
  std::deque<std::function<int()>> queue_;
  std::size_t finished_ = 0;
};

}  // namespace stand_in
