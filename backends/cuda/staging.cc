#include "backends/cuda/staging.h"

#include <algorithm>
#include <cstring>

namespace ingot::cuda {

void Staging::allocate_pages(const Context::Scope& api) {
  for (Page& page : pages_) {
    if (page.idle == nullptr) page.idle = context_.create_event();
    if (page.memory == nullptr) {
      void* memory = nullptr;
      context_.check(api->allocate_pinned(&memory, page_bytes, 0), "pin host memory");
      page.memory = static_cast<std::byte*>(memory);
    }
  }
}

void Staging::turn_page(const Context::Scope& api) {
  context_.check(api->record_event(pages_[0].idle, stream_), "copy to the device");
  context_.check(api->wait_for_event(pages_[1].idle), "copy to the device");
  std::swap(pages_[0], pages_[1]);
  used_ = 0;
}

void Staging::upload(Address to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  const Context::Scope api(context_);
  const std::scoped_lock lock(mutex_);
  allocate_pages(api);
  for (std::size_t done = 0; done < bytes;) {
    if (used_ == page_bytes) turn_page(api);
    const std::size_t piece = std::min(bytes - done, page_bytes - used_);
    std::byte* const staged = pages_[0].memory + used_;
    std::memcpy(staged, from + done, piece);
    context_.check(api->copy_to_device(to + done, staged, piece, stream_), "copy to the device");
    used_ += (piece + alignment - 1) / alignment * alignment;
    done += piece;
  }
}

// The stream orders these copies after any upload that still reads the pages.
void Staging::download(std::byte* to, Address from, std::size_t bytes) {
  const Context::Scope api(context_);
  const std::scoped_lock lock(mutex_);
  allocate_pages(api);
  const auto check = [&](Result result) { context_.check(result, "copy from the device"); };
  const auto page_at = [&](std::size_t start) { return pages_[start / page_bytes % 2]; };
  const auto piece_at = [&](std::size_t start) { return std::min(bytes - start, page_bytes); };
  const auto request = [&](std::size_t start) {
    const Page page = page_at(start);
    check(api->copy_to_host(page.memory, from + start, piece_at(start), stream_));
    check(api->record_event(page.idle, stream_));
  };

  used_ = page_bytes;  // After a failure, the next upload must wait for a page.
  request(0);
  for (std::size_t start = 0; start < bytes; start += page_bytes) {
    if (start + page_bytes < bytes) request(start + page_bytes);
    check(api->wait_for_event(page_at(start).idle));
    std::memcpy(to + start, page_at(start).memory, piece_at(start));
  }
  used_ = 0;
}

}  // namespace ingot::cuda
