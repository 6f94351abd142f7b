// The layout of a call on host memory and numbers. A loop makes the same call again and again, and
// comparing with the last is much quicker than working out a signature.
#pragma once

#include <span>
#include <vector>

#include "dsl/ops/fast_math.h"
#include "dsl/prepared/signature.h"

namespace ingot::dsl {

class HostCall {
 public:
  struct Slot {
    DType type;
    bool is_number;
    Shape shape;
    Strides strides;
    std::intptr_t address;
    /// The bytes that its elements span, from the address.
    std::int64_t low = 0, high = 0;
  };

  void reserve(std::size_t ports) { slots_.reserve(ports); }

  void remember(std::span<const Port> ports, std::size_t arguments, const Specialised& plan) {
    slots_.clear();
    for (const auto& [type, is_number, array] : ports) {
      if (is_number) {
        slots_.push_back({type, true, {}, {}, 0});
        continue;
      }
      const auto [low, high] = array.reach();
      const std::int64_t address = array.first.address;
      slots_.push_back(
          {type, false, array.shape, array.strides, address, low - address, high - address});
    }
    arguments_ = arguments;
    was_fast_math_ = is_fast_math;
    plan_ = &plan;
  }

  void forget() { plan_ = nullptr; }

  /// Null unless it had this many of each, and the same math.
  [[nodiscard]] const Specialised* plan(std::size_t arguments, std::size_t destinations) const {
    const bool fits = arguments == arguments_ && arguments + destinations == slots_.size();
    return fits && was_fast_math_ == is_fast_math ? plan_ : nullptr;
  }
  [[nodiscard]] const Slot& operator[](std::size_t port) const { return slots_[port]; }

  /// Whether each destination lies as it did against every other port, at these addresses.
  [[nodiscard]] bool overlaps_alike(std::span<const std::intptr_t> addresses) const {
    for (std::size_t d = arguments_; d < slots_.size(); ++d) {
      for (std::size_t k = 0; k < d; ++k) {
        const Slot& a = slots_[d];
        const Slot& b = slots_[k];
        const auto apart = [&](std::int64_t gap) {
          return gap + a.low >= b.high || gap + a.high <= b.low;
        };
        const std::int64_t then = a.address - b.address;
        const std::int64_t now = addresses[d] - addresses[k];
        if (now != then && !b.is_number && !(apart(now) && apart(then))) return false;
      }
    }
    return true;
  }

 private:
  std::vector<Slot> slots_;
  std::size_t arguments_ = 0;
  bool was_fast_math_ = false;
  const Specialised* plan_ = nullptr;
};

}  // namespace ingot::dsl
