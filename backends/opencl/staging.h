// Copies between the host and a device, through pinned memory. A driver moves pinned memory at the
// full speed of the bus, and an upload need not wait for the work that is queued before it.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <optional>

#include "backends/opencl/api.h"

namespace ingot::opencl {

/// Host memory that the driver allocated, mapped for as long as this lives.
class Pinned {
 public:
  Pinned(cl_context context, cl_command_queue queue, std::size_t bytes);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

  /// Aligned to 128 bytes.
  [[nodiscard]] std::byte* data() const;

 private:
  cl_command_queue queue_;
  Owned<cl_mem> buffer_;
  void* mapping_;
};

class Staging {
 public:
  Staging(cl_context context, cl_command_queue queue) : context_(context), queue_(queue) {}

  /// Both are done with the host's memory on return.
  void upload(cl_mem to, std::size_t offset, const std::byte* from, std::size_t bytes);
  void download(std::byte* to, cl_mem from, std::size_t offset, std::size_t bytes);

 private:
  /// The host fills or empties one of these while the device works on the other.
  struct Stage {
    std::optional<Pinned> pinned;
    std::byte* memory = nullptr;
    std::size_t used = 0;
    Owned<cl_event> last_copy;

    void wait();
  };

  /// Turns to the other stage, and waits until it is free.
  Stage& next_stage();

  cl_context context_;
  cl_command_queue queue_;
  std::mutex mutex_;
  std::array<Stage, 2> stages_;
  int current_ = 0;
};

}  // namespace ingot::opencl
