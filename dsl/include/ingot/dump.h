// Reading what an expression compiles to. Nothing runs. See docs/debugging.md.
#pragma once

#include <ingot/array.h>
#include <ingot/prepared.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

enum class Stage : std::uint8_t {
  graph,     ///< The operations, as the passes left them.
  dot,       ///< The same, for Graphviz.
  plan,      ///< The launches and their buffers.
  kernel,    ///< Each kernel's loops.
  source,    ///< The code that is given to the target's compiler.
  assembly,  ///< The code that comes out of it.
};

struct DumpOptions {
  Stage stage = Stage::source;
  /// "x86", "cuda" or "opencl", which need not be at hand. Left out, it is that of the device.
  std::optional<std::string> target = {};
  /// In place of a stage: the program after the pass of this name, or with "all" after each.
  std::optional<std::string> after = {};
};

/// What evaluating the arrays together would run. They stay pending, and one that is evaluated adds
/// nothing.
[[nodiscard]] std::string dump(const std::vector<Array>& arrays, const DumpOptions& options = {});
[[nodiscard]] std::string dump(const Array& x, const DumpOptions& options = {});

/// What a call with such arguments would run.
[[nodiscard]] std::string dump(const Prepared& function, const std::vector<ArgumentSpec>& arguments,
                               const DumpOptions& options = {});

}  // namespace ingot
