#include "backends/cpu/scratch.h"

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
  ~Kept() { release(); }

  void release() {
    if (memory != nullptr) runtime::release_host(memory, bytes);
    memory = nullptr;
    bytes = 0;
  }
};

thread_local Kept kept;

}  // namespace

HeapScratch::HeapScratch(std::int64_t bytes) {
  if (kept.bytes < bytes) {
    kept.release();
    kept.memory = runtime::allocate_host(bytes);
    if (kept.memory != nullptr) kept.bytes = bytes;
  }
  memory = kept.memory;
}

HeapScratch::~HeapScratch() {
  if (kept.bytes > most_kept) kept.release();
}

}  // namespace ingot::cpu
