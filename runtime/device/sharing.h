// The application's threads, for the back end that would start its own.
#pragma once

#include <ingot/sharing.h>

#include <memory>

namespace ingot::runtime {

/// Null unless the application has set one.
std::shared_ptr<const ParallelFor> parallel_for();

}  // namespace ingot::runtime
