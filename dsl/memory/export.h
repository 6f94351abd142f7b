// Handing an array to a library that queues work of its own.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <optional>

#include "dsl/memory/dlpack_abi.h"

namespace ingot::dsl {

/// DLPack's numbers for a consumer that orders its own work, and for CUDA's legacy default stream.
inline constexpr std::intptr_t no_stream = -1;
inline constexpr std::intptr_t default_stream = 1;

/// The array whose memory a strided `ReadAccess` would give, with its work perhaps still queued.
Array readable_as_it_lies(const Array& x);

/// As `to_dlpack`. Given a stream, it makes that wait for the values, and not the host.
DLManagedTensorVersioned* export_tensor(const Array& x, std::optional<std::intptr_t> stream);

}  // namespace ingot::dsl
