// One stream's copies between the host and a GPU. They pass through two pinned pages, so that the
// host fills or drains one while the GPU works on the other, and an upload need not wait for queued
// kernels.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "backends/cuda/context.h"

namespace ingot::cuda {

class Staging {
 public:
  Staging(const Context& context, Stream stream) : context_(context), stream_(stream) {}

  /// Both are done with the host's memory on return.
  void upload(Address to, const std::byte* from, std::size_t bytes);
  void download(std::byte* to, Address from, std::size_t bytes);

 private:
  static constexpr std::size_t page_bytes = 4 << 20;

  struct Page {
    std::byte* memory = nullptr;
    /// Follows the last copy that uses the page.
    Event idle = nullptr;
  };

  void allocate_pages(const Context::Scope& api);
  void turn_page(const Context::Scope& api);

  const Context& context_;
  Stream stream_;
  std::mutex mutex_;
  std::array<Page, 2> pages_;
  /// Uploads fill the first page up to here.
  std::size_t used_ = 0;
};

}  // namespace ingot::cuda
