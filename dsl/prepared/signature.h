// What a prepared function's plan depends on, and the tracing of one.
#pragma once

#include <ingot/prepared.h>

#include <vector>

#include "runtime/graph/trace.h"
#include "runtime/support/footprint.h"

namespace ingot::dsl {

/// An argument or a destination of one call.
struct Port {
  DType type = bool_;
  bool is_number = false;
  /// Its location means nothing if no destination can overlap it.
  runtime::Footprint footprint = {};
};

/// The arguments' types and layouts; and for the destinations, only what is out of the ordinary.
class Signature {
 public:
  /// It allocates only to grow.
  void describe(std::span<const Port> arguments, std::span<const Port> destinations);

  /// Adds their types and shapes, for destinations that do not have those of the results.
  void add_forms(std::span<const Port> destinations);

  void reserve(std::size_t count) { words_.reserve(count); }
  [[nodiscard]] const std::vector<std::int64_t>& words() const { return words_; }

 private:
  std::vector<std::int64_t> words_;
};

std::string to_string(std::span<const Port> ports);

/// A function for one signature.
struct Specialised {
  struct Result {
    DType type;
    std::vector<std::int64_t> shape;
  };

  runtime::Traced traced;
  std::vector<Result> results;

  /// Whether it converts or broadcasts a result, which then has its destination's form here.
  bool adapts = false;

  /// Whether there are none, or they have the results' types and shapes.
  [[nodiscard]] bool fits(std::span<const Port> destinations) const;
};

/// With no destinations, they are row-major and apart.
Specialised specialise(const Prepared::Body& body, runtime::Device& device,
                       std::span<const Port> arguments, std::span<const Port> destinations,
                       const runtime::Trace::Prepare& prepare);

}  // namespace ingot::dsl
