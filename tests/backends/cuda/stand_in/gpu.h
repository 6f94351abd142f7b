// One pretended GPU: memory that the host cannot touch, and streams that do nothing until they
// must.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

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

/// It returns a status.
using Work = std::function<int()>;

class Stream;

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

  Stream* create_stream();
  /// The handles 1 and 2 stand for the default streams.
  Stream* resolve(Stream* handle);

  std::vector<Stream*> streams;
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
  std::map<Stream*, Stream*> default_streams_;
};

class Stream {
 public:
  explicit Stream(Gpu& gpu) : gpu(gpu) {}

  /// So many of the things that a stream was given.
  struct Point {
    Stream* stream;
    std::size_t position;
  };

  /// It runs when somebody waits for it, or when the queue is full.
  void enqueue(Work work);
  /// Makes what is queued from now on wait for another stream.
  void follow(Point other);
  /// The number of things ever queued.
  [[nodiscard]] std::size_t position() const { return finished_ + queue_.size(); }
  /// What it follows runs as early as it may, before this stream's own work, and all else not at
  /// all. So a missing wait gives a wrong answer, whether a read or a write should have come first.
  int run_until(std::size_t position);

  Gpu& gpu;

 private:
  std::deque<Work> queue_;
  /// The other streams' points, by their places in this one.
  std::deque<std::pair<std::size_t, Point>> followed_;
  std::size_t finished_ = 0;
};

}  // namespace stand_in
