// The plans of an exported function, as a table of integers.
#pragma once

#include "dsl/prepared/pieces.h"
#include "runtime/device/exporter.h"

namespace ingot::dsl {

/// Fills in the version's kernels and its table.
void plan_version(runtime::Shipment::Version& version, const std::vector<Piece>& pieces,
                  std::size_t arguments);

}  // namespace ingot::dsl
