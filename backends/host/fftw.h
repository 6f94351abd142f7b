// FFTW, where the user has it. It is under the GPL, so Ingot neither links nor ships it.
#pragma once

#include <memory>

#include "backends/host/transform.h"
#include "jit/target/library.h"

namespace ingot::host {

bool has_fftw();
/// Null if it is missing for either precision, or cannot take this length.
std::unique_ptr<Transform> fftw_transform(const jit::LibraryCall& call);

}  // namespace ingot::host
