// The layout of DLPack 1's structs. Debian's header predates the versioned one.
#pragma once

#include <cstdint>

#include "runtime/dlpack_device.h"

namespace ingot::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only = 1;
inline constexpr std::uint64_t is_copied = 2;

enum TypeCode : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  ieee = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6
};

struct Tensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Managed {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Managed* self);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace ingot::dlpack
