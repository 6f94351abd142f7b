// The one hash function, for cache keys and for tables of IR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::jit {

std::uint64_t hash_bytes(const void* data, std::size_t size, std::uint64_t seed = 0);

/// 128 bits in hexadecimal, for a name that stands for the bytes.
std::string digest(std::string_view bytes);

/// Hashes a vector whose elements have no padding.
struct VectorHash {
  template <class T, class Allocator>
  std::size_t operator()(const std::vector<T, Allocator>& values) const {
    return hash_bytes(values.data(), values.size() * sizeof(T));
  }
};

}  // namespace ingot::jit
