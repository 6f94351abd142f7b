// What DLPack 1 adds to the header in Debian, which is of version 0.6.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

namespace ingot::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only = 1;
inline constexpr std::uint64_t is_copied = 2;
inline constexpr std::uint8_t boolean = 6;

}  // namespace ingot::dlpack
