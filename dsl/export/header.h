// The C header of an exported function.
#pragma once

#include <ingot/export.h>

#include "dsl/prepared/pieces.h"
#include "runtime/device/exporter.h"

namespace ingot::dsl {

/// Throws unless C and C++ could both declare it. `what` says what it names.
void check_identifier(const std::string& name, std::string_view what);

/// The names of the parameters that are neither arguments nor sizes.
std::vector<std::string> other_parameters(int results);

/// The results' shapes are those of `usual`, for a comment.
std::string header_for(const runtime::Shipment& shipment,
                       const std::vector<ExportArgument>& arguments,
                       const std::vector<ExportSize>& sizes, const Piece& usual);

}  // namespace ingot::dsl
