// Arrays to and from other libraries, with no copy, through DLPack 1's versioned struct.
#pragma once

#include <ingot/array.h>

#include <optional>

struct DLManagedTensorVersioned;

namespace ingot {

/// Evaluates, and waits for the device. The tensor is read-only, since an array is a value, and
/// keeps the memory alive until its deleter is called.
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(const Array& x);

/// A borrow of the tensor's memory, which calls its deleter when it ends. If this throws, the
/// tensor stays the caller's. Finish the work that writes it first. `device` chooses among Ingot's
/// devices on the tensor's hardware, such as one from `share_device`.
Array from_dlpack(DLManagedTensorVersioned* tensor, std::optional<Device> device = {});

}  // namespace ingot
