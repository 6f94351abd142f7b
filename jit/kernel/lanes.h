// How each value of a kernel differs from lane to lane. It tells a back end which values need a
// vector, and which accesses are contiguous.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jit/kernel/kernel.h"

namespace ingot::jit {

struct LaneForm {
  enum class Kind : std::uint8_t {
    uniform,  ///< The same in every lane.
    stepped,  ///< An integer that grows by the same amount from each lane to the next.
    varying,
  };

  Kind kind = Kind::uniform;
  /// That amount, if it is a constant.
  std::optional<std::int64_t> step = 0;

  [[nodiscard]] bool is_uniform() const { return kind == Kind::uniform; }
};

/// A form for each value. A region's owner has the form of the values that it carries. With `rows`,
/// the lanes also span the steps of that plain loop, as if they were a matrix.
std::vector<LaneForm> analyse_lanes(const Kernel& kernel, std::optional<ValueId> rows = {});

}  // namespace ingot::jit
