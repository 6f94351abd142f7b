// Arguments and destinations, some of whose extents are sizes that vary.
#pragma once

#include <string>
#include <vector>

#include "dsl/prepared/box.h"
#include "dsl/prepared/signature.h"

namespace ingot::dsl {

class OpenSignature {
 public:
  /// Those of one call. Filling them in again allocates nothing.
  struct Ports {
    std::vector<Port> all;
    std::vector<Shape> lists;
    std::size_t argument_count = 0;

    [[nodiscard]] std::span<const Port> arguments() const {
      return std::span(all).first(argument_count);
    }
    [[nodiscard]] std::span<const Port> destinations() const {
      return std::span(all).subspan(argument_count);
    }
  };

  OpenSignature(const std::vector<ArgumentSpec>& arguments,
                const std::vector<ArgumentSpec>& destinations);

  /// Each size from 0 to its extent in the specs, in the order in which those first have them.
  [[nodiscard]] const Box& range() const { return range_; }
  /// Such as "rows=3, columns=4".
  [[nodiscard]] std::string describe(const Point& point) const;

  void ports_at(const Point& point, Ports& ports) const;
  /// The sizes as a call's ports have them. False if it has no axis for one.
  bool read(std::span<const Port> ports, Point& point) const;

 private:
  struct Axis {
    std::size_t port;
    int axis;
    std::size_t size;
  };

  void add_axis(std::size_t port, int axis, const std::string& name);

  std::vector<ArgumentSpec> specs_;
  std::size_t argument_count_;
  std::vector<std::string> names_;
  Box range_;
  std::vector<Axis> axes_;
};

}  // namespace ingot::dsl
