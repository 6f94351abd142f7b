#include "runtime/device/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace ingot::runtime {
namespace {

constexpr std::uintptr_t alignment = 128;
constexpr std::uintptr_t page = 4096;
constexpr std::uintptr_t huge_page = 2 << 20;
/// Arrays that all began on a page boundary would compete for the same sets of the cache, and their
/// loads would wait on each other's stores. So each starts up to this far in.
constexpr std::uintptr_t most_stagger = 16 * page;

std::uintptr_t round_up(std::uintptr_t n, std::uintptr_t unit) {
  return (n + unit - 1) / unit * unit;
}

bool is_large(std::int64_t bytes) { return bytes >= std::int64_t{huge_page}; }

std::uintptr_t mapped_size(std::int64_t bytes) { return round_up(bytes + most_stagger, page); }

void unmap(std::uintptr_t begin, std::uintptr_t end) {
  if (begin < end) munmap(reinterpret_cast<void*>(begin), end - begin);
}

}  // namespace

void* allocate_host(std::int64_t bytes) {
  if (!is_large(bytes)) return std::aligned_alloc(alignment, round_up(bytes, alignment));
  const std::uintptr_t size = mapped_size(bytes);
  void* mapping =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto first = reinterpret_cast<std::uintptr_t>(mapping);
  const std::uintptr_t begin = round_up(first, huge_page);
  unmap(first, begin);
  unmap(begin + size, first + size + huge_page);
  madvise(reinterpret_cast<void*>(begin), size, MADV_HUGEPAGE);
  static std::atomic<std::uintptr_t> count = 0;
  return reinterpret_cast<void*>(begin + count++ * (page + 5 * alignment) % most_stagger);
}

void release_host(void* memory, std::int64_t bytes) noexcept {
  if (!is_large(bytes)) return std::free(memory);
  const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(memory) / huge_page * huge_page;
  unmap(begin, begin + mapped_size(bytes));
}

bool shrink_host(void* memory, std::int64_t bytes, std::int64_t fewer) noexcept {
  if (!is_large(fewer)) return false;
  const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(memory) / huge_page * huge_page;
  unmap(begin + mapped_size(fewer), begin + mapped_size(bytes));
  return true;
}

std::uint64_t host_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace ingot::runtime
