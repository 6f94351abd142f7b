// The one hash function, for cache keys and for tables of IR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ingot::jit {

std::uint64_t hash_bytes(const void* data, std::size_t size, std::uint64_t seed = 0);

/// Hashes a vector whose elements have no padding.
struct VectorHash {
  template <class T>
  std::size_t operator()(const std::vector<T>& values) const {
    return hash_bytes(values.data(), values.size() * sizeof(T));
  }
};

}  // namespace ingot::jit
