// The plans of an exported function. Each is made at one point of a piece, and serves all that pass
// its guards. Points are searched for one that no plan serves, until there is none.
#pragma once

#include "dsl/prepared/pieces.h"
#include "runtime/device/exporter.h"

namespace ingot::dsl {

/// Fills in the version's kernels and its table.
void plan_version(runtime::Shipment::Version& version, const std::vector<Piece>& pieces,
                  std::size_t arguments, const Sampler& sampler);

}  // namespace ingot::dsl
