#include "backends/cpu/scratch.h"

#include <utility>

#include "runtime/device/host_memory.h"

namespace ingot::cpu {
namespace {

constexpr std::int64_t most_kept = 16 << 20;

struct Kept {
  void* memory = nullptr;
  std::int64_t bytes = 0;

  Kept() = default;
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() { replace(nullptr, 0); }

  void replace(void* next, std::int64_t next_bytes) {
    if (memory != nullptr) runtime::release_host(memory, bytes);
    memory = next;
    bytes = next != nullptr ? next_bytes : 0;
  }
};

thread_local Kept kept;

}  // namespace

// It takes the memory away, since a kernel's poll may launch another.
HeapScratch::HeapScratch(std::int64_t bytes) {
  if (kept.bytes < bytes) {
    kept.replace(nullptr, 0);
    kept.replace(runtime::allocate_host(bytes), bytes);
  }
  memory = std::exchange(kept.memory, nullptr);
  bytes_ = std::exchange(kept.bytes, 0);
}

HeapScratch::~HeapScratch() {
  kept.replace(memory, bytes_);
  if (bytes_ > most_kept) kept.replace(nullptr, 0);
}

}  // namespace ingot::cpu
