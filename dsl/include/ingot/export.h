// Shipping a function without the compiler. See docs/exporting.md.
#pragma once

#include <ingot/prepared.h>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace ingot {

/// A row-major array: `{"image", uint8, {"height", "width", 3}}`. A name stands for a size that
/// may vary.
struct ExportArgument {
  std::string name;
  DType dtype = float64;
  std::vector<std::variant<std::int64_t, std::string>> shape = {};
};

/// The values that a size may take, with both ends.
struct ExportSize {
  std::string name;
  std::int64_t least = 1;
  std::int64_t most = 1 << 20;
};

struct ExportOptions {
  /// The C function's. Left out, it is the file's.
  std::string name = {};
  /// For the sizes whose range is not the default.
  std::vector<ExportSize> sizes = {};
  /// "x86", or in the command and in Python also "aarch64".
  std::string target = "x86";
  /// Some of "sse4.2", "avx2" and "avx512". Left out, the object has a version for each.
  std::vector<std::string> instructions = {};
};

/// Writes the object file NAME.o that `path` names, and beside it the C header NAME.h.
void export_function(const Prepared& function, const std::vector<ExportArgument>& arguments,
                     const std::string& path, const ExportOptions& options = {});

}  // namespace ingot
