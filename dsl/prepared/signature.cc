#include "dsl/prepared/signature.h"

#include <ingot/creation.h>
#include <algorithm>

#include "dsl/core/node.h"
#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/fast_math.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

enum class Relation : std::uint8_t { apart, overlapping, same };

Relation relation(const Port& destination, const Port& argument) {
  if (argument.is_number || !may_overlap(destination.footprint, argument.footprint))
    return Relation::apart;
  const bool same = destination.type == argument.type &&
                    is_same_view(destination.footprint, argument.footprint) &&
                    std::ranges::equal(destination.footprint.shape, argument.footprint.shape);
  return same ? Relation::same : Relation::overlapping;
}

/// A stride means nothing along an axis of one element, or in an array of none.
Strides plain_strides(const runtime::Footprint& array) {
  return jit::is_row_major(array.shape, array.strides) ? jit::row_major_strides(array.shape)
                                                       : Strides(array.strides);
}

Array placeholder(runtime::Trace& trace, const Port& port) {
  if (!port.is_number)
    return wrap(trace.add_memory(port.type, port.footprint.shape, plain_strides(port.footprint)));
  Array real = wrap(trace.add_number(jit::part_type(port.type)));
  if (!jit::is_complex(port.type)) return real;
  Array both = make_complex(real, wrap(trace.add_number(real.dtype())));
  trace.make_weak(node_of(both));
  return both;
}

void check_count(std::size_t results, std::size_t destinations) {
  if (results != destinations)
    fail<ArgumentError>("into: there are {} results, but {} destinations", results, destinations);
}

}  // namespace

void Signature::describe(std::span<const Port> arguments, std::span<const Port> destinations) {
  words_.clear();
  const auto add_strides = [&](const runtime::Footprint& array) {
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
      words_.push_back(array.shape[axis] > 1 ? array.strides[axis] : 0);
  };
  const auto is_plain = [](const Port& port) {
    return jit::is_row_major(port.footprint.shape, port.footprint.strides);
  };
  for (const Port& port : arguments) {
    const bool plain = is_plain(port);
    words_.push_back(std::ssize(port.footprint.shape) << 16 | static_cast<int>(port.type) << 8 |
                     port.is_number << 1 | plain);
    for (const std::int64_t extent : port.footprint.shape) words_.push_back(extent);
    if (!plain) add_strides(port.footprint);
  }
  // Each of the rest starts with a negative word.
  for (std::int64_t number = -1; const Port& port : destinations) {
    if (!is_plain(port)) {
      words_.insert(words_.end(), {number, -1, std::ssize(port.footprint.shape)});
      add_strides(port.footprint);
    }
    for (std::int64_t k = 0; k < std::ssize(arguments); ++k) {
      const Relation found = relation(port, arguments[k]);
      if (found != Relation::apart)
        words_.insert(words_.end(), {number, k, static_cast<int>(found)});
    }
    --number;
  }
  if (is_fast_math) words_.push_back(INT64_MIN);
}

std::string to_string(std::span<const Port> ports) {
  std::string text;
  for (const auto& [type, is_number, array] : ports) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", ingot::to_string(type),
                        is_number ? "number" : ingot::to_string(Shape(array.shape)));
    if (!jit::is_row_major(array.shape, array.strides))
      text += " with strides " + ingot::to_string(Shape(array.strides));
  }
  return text;
}

void Signature::add_forms(std::span<const Port> destinations) {
  for (const Port& port : destinations) {
    words_.insert(words_.end(), {INT64_MIN + 1, static_cast<int>(port.type)});
    words_.insert(words_.end(), port.footprint.shape.begin(), port.footprint.shape.end());
  }
}

bool Specialised::fits(std::span<const Port> destinations) const {
  return destinations.empty() ||
         std::ranges::equal(results, destinations, [](const Result& result, const Port& port) {
           return result.type == port.type &&
                  std::ranges::equal(result.shape, port.footprint.shape);
         });
}

Specialised specialise(const Prepared::Body& body, runtime::Device& device,
                       std::span<const Port> arguments, std::span<const Port> destinations,
                       const runtime::Trace::Prepare& prepare) {
  const DeviceScope scope(device.handle());
  runtime::Trace trace(device);
  std::vector<Array> placeholders;
  placeholders.reserve(arguments.size());
  for (const Port& port : arguments) placeholders.push_back(placeholder(trace, port));
  std::vector<Array> results = body(placeholders);
  if (results.empty()) fail<ArgumentError>("compile: the function returns no array");
  if (!destinations.empty()) check_count(results.size(), destinations.size());

  Specialised specialised;
  std::vector<runtime::Trace::Output> outputs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (!destinations.empty()) {
      const Array model =
          zeros(destinations[k].footprint.shape, destinations[k].type, results[k].device());
      specialised.adapts |=
          results[k].dtype() != model.dtype() || results[k].shape() != model.shape();
      if (specialised.adapts) results[k] = fitted_to("into", model, results[k]);
    }
    const Array value = as_value(results[k]);
    const Node& node = node_of(value);
    if (&node.device() != &device)
      fail<DeviceError>("compile: result {} is on {}, but the function on {}", k,
                        node.device().name(), device.name());
    specialised.results.push_back({node.type(), {node.shape().begin(), node.shape().end()}});
    runtime::Trace::Output& output = outputs.emplace_back(
        runtime::Trace::Output{NodeRef(node_of(value)), jit::row_major_strides(node.shape())});
    if (destinations.empty()) continue;
    output.is_fresh = false;
    output.strides = plain_strides(destinations[k].footprint);
    for (int memory = 0; const Port& argument : arguments) {
      const Relation found = relation(destinations[k], argument);
      if (found != Relation::apart) output.overlapping.push_back(memory);
      if (found == Relation::same) output.same = memory;
      memory += !argument.is_number;
    }
  }
  results.clear();
  specialised.traced = trace.finish(outputs, prepare);
  return specialised;
}

}  // namespace ingot::dsl
