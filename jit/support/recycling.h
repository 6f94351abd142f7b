// Containers for the short lists and the small tables that planning makes by the thousand. Their
// blocks go round through a free list for each size, which costs a fraction of `malloc`.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ingot::jit {

/// While one lives, the thread keeps the small blocks that it frees. A block may outlive it.
class Recycler {
 public:
  Recycler() : outer_(std::exchange(current_, this)) {}
  Recycler(const Recycler&) = delete;
  Recycler& operator=(const Recycler&) = delete;
  ~Recycler() {
    current_ = outer_;
    for (void*& list : lists_) {
      while (list != nullptr) operator delete(pop(list));
    }
  }

  static void* allocate(std::size_t bytes) {
    void** const list = list_for(bytes);
    return list != nullptr && *list != nullptr ? pop(*list)
                                               : operator new((bytes / unit + 1) * unit);
  }

  static void release(void* block, std::size_t bytes) noexcept {
    void** const list = list_for(bytes);
    if (list == nullptr) return operator delete(block);
    new (block) void*(std::exchange(*list, block));
  }

 private:
  static constexpr std::size_t unit = 24;

  static void** list_for(std::size_t bytes) {
    Recycler* const own = current_;
    return own != nullptr && bytes / unit < own->lists_.size() ? &own->lists_[bytes / unit]
                                                               : nullptr;
  }

  static void* pop(void*& list) { return std::exchange(list, *static_cast<void**>(list)); }

  static inline constinit thread_local Recycler* current_ = nullptr;

  Recycler* outer_;
  std::array<void*, 12> lists_ = {};
};

template <class T>
struct Recycled {
  using value_type = T;

  Recycled() = default;
  template <class Other>
  Recycled(const Recycled<Other>& /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): a hash table allocates pointers.
  T* allocate(std::size_t count) { return static_cast<T*>(Recycler::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept {
    Recycler::release(static_cast<void*>(block), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)

  friend bool operator==(Recycled /*a*/, Recycled /*b*/) { return true; }
};

template <class T>
using List = std::vector<T, Recycled<T>>;

template <class Key, class T, class Order = std::less<Key>>
using OrderedTable = std::map<Key, T, Order, Recycled<std::pair<const Key, T>>>;

template <class Key, class T, class Hash = std::hash<Key>>
using Table =
    std::unordered_map<Key, T, Hash, std::equal_to<Key>, Recycled<std::pair<const Key, T>>>;

}  // namespace ingot::jit
