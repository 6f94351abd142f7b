// NumPy's .npz format: a zip archive with a .npy file for each array.
#pragma once

#include <ingot/io.h>

#include <functional>
#include <utility>
#include <vector>

#include "dsl/io/file.h"

namespace ingot::io {

/// Calls `visit` with each member's name, less ".npy", and its bytes. It returns whether it read
/// them.
void for_each_npz_member(
    const std::string& path,
    const std::function<bool(const std::string& name, const Input& file)>& visit);

/// In the archive's order. A member that is not an array of numbers has no value.
std::vector<std::pair<std::string, std::optional<Array>>> read_npz(const std::string& path,
                                                                   std::optional<Device> device);
void write_npz(const std::string& path, const std::vector<std::pair<std::string, Array>>& arrays,
               const NpzOptions& options);

}  // namespace ingot::io
