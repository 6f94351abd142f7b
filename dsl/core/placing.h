// Taking an evaluated array's memory elsewhere. It moves whole, so that the strides stay as they
// are.
#pragma once

#include "dsl/core/node.h"

namespace ingot::dsl {

/// `x`, evaluated. If it is a small part of memory that would have to be copied to reach the
/// device, a dense copy of it instead.
Array portable(const Array& x, const runtime::Device& device);

/// Whether an evaluated array is at least half of its storage.
bool fills_storage(const Node& leaf);

/// The elements of an evaluated array, on a storage that holds the same bytes as its own.
Array with_storage(const Array& x, runtime::Device& device,
                   std::shared_ptr<runtime::Storage> storage);

/// A copy in a row-major buffer of its own, evaluated.
Array dense_copy(const Array& x);

}  // namespace ingot::dsl
