// The kinds of entry in an exported function's table, which "backends/cpu/exported/driver.cc"
// describes. It is freestanding.
#pragma once

namespace ingot::runtime {

/// Where one of a plan's buffers lies.
enum class ExportedSlot : unsigned char { pointer, constant, temporary, fault };

/// How a kernel's parameter follows from a size.
enum class ExportedNumber : unsigned char { bits, as_float32, as_float64 };

/// What an exported function returns. Its header has the same numbers.
enum class ExportedStatus : unsigned char { ok, size, pointer, overlap, scratch, index, processor };

}  // namespace ingot::runtime
