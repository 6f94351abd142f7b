// Factorises a batch of tiny real matrices with one in each lane of a vector, where a call of
// LAPACK for each would spend its time on the call.
#pragma once

#include "backends/host/families.h"

namespace ingot::host {

/// Whether it has the procedure, and the matrices are small enough and many enough.
bool suits_lanes(const jit::LibraryCall& call);

/// Solves those from `begin` to `end`. It leaves to `otherwise` any that is near to singular or has
/// an answer that is not finite, so that LAPACK alone decides what is an error.
void factorise_on_lanes(const Problems& problems, std::int64_t begin, std::int64_t end,
                        const std::function<void(std::int64_t problem)>& otherwise);

}  // namespace ingot::host
