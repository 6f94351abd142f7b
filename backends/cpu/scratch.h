// The scratch of the groups that one thread runs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ingot::cpu {

/// So much lies on the stack. Only kernels with block products have more.
inline constexpr std::int64_t stack_scratch = 136 << 10;

/// Memory that its thread keeps for the next launch, unless it is very large.
class HeapScratch {
 public:
  explicit HeapScratch(std::int64_t bytes);
  HeapScratch(const HeapScratch&) = delete;
  HeapScratch& operator=(const HeapScratch&) = delete;
  ~HeapScratch();

  /// Null if there is none to be had.
  void* memory;

 private:
  std::int64_t bytes_;
};

/// Calls `use` with so many bytes on a line of the cache. False if there is no such memory.
bool with_scratch(std::int64_t bytes, const auto& use) {
  constexpr std::size_t line_bits = 512;
  if (bytes <= stack_scratch) return use(__builtin_alloca_with_align(bytes + 1, line_bits)), true;
  const HeapScratch scratch(bytes);
  if (scratch.memory != nullptr) use(scratch.memory);
  return scratch.memory != nullptr;
}

}  // namespace ingot::cpu
