#include "dsl/prepared/open_signature.h"

#include <algorithm>

#include "dsl/core/promotion.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

/// The type that a call's number of this type arrives in.
DType type_of_number(DType type) {
  if (type == bool_ || type == uint64 || type >= float32) return type;
  return jit::is_integer(type) ? int64 : float32;
}

}  // namespace

OpenSignature::OpenSignature(const std::vector<ArgumentSpec>& arguments,
                             const std::vector<ArgumentSpec>& destinations)
    : specs_(arguments), argument_count_(arguments.size()) {
  specs_.insert(specs_.end(), destinations.begin(), destinations.end());
  for (std::size_t port = 0; port < specs_.size(); ++port) {
    const ArgumentSpec& spec = specs_[port];
    if (spec.in_place_of) {
      const auto twin = static_cast<std::size_t>(*spec.in_place_of);
      if (port >= arguments.size() && twin < arguments.size() && arguments[twin].shape) continue;
      fail<ArgumentError>(
          "warm: only a destination can be in place of another, which must be an array among the "
          "arguments");
    }
    check_dtype("compile", spec.dtype);
    const Shape shape = spec.shape.value_or(Shape());
    if (!spec.sizes.empty() && spec.variable_axis)
      fail<ArgumentError>("warm: give an array either a variable_axis or sizes, but not both");
    if (!spec.sizes.empty() && std::ssize(spec.sizes) != shape.size())
      fail<ShapeError>("warm: there are {} sizes for the shape {}", spec.sizes.size(),
                       ingot::to_string(shape));
    if (spec.variable_axis) {
      const int axis = jit::checked_axis("warm", *spec.variable_axis, shape.size());
      add_axis(port, axis, fmt::format("up to {}", shape[axis]));
    }
    for (int axis = 0; axis < std::ssize(spec.sizes); ++axis) {
      if (!spec.sizes[axis].empty()) add_axis(port, axis, spec.sizes[axis]);
    }
  }
}

void OpenSignature::add_axis(std::size_t port, int axis, const std::string& name) {
  const std::int64_t most = specs_[port].shape.value_or(Shape())[axis];
  const auto size = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
  if (size == names_.size()) {
    names_.push_back(name);
    range_.push_back({0, most});
  }
  if (range_[size].most != most)
    fail<ShapeError>("warm: the size '{}' goes up to both {} and {}", name, range_[size].most,
                     most);
  axes_.push_back({port, axis, size});
}

std::string OpenSignature::describe(const Point& point) const {
  std::string text;
  for (std::size_t k = 0; k < point.size(); ++k)
    text += fmt::format("{}{}={}", k > 0 ? ", " : "", names_[k], point[k]);
  return text;
}

void OpenSignature::ports_at(const Point& point, Ports& ports) const {
  ports.argument_count = argument_count_;
  ports.all.resize(specs_.size());
  ports.lists.resize(2 * specs_.size());
  auto varying = axes_.begin();
  for (std::size_t port = 0; port < specs_.size(); ++port) {
    const ArgumentSpec& spec = specs_[port];
    if (spec.in_place_of) {
      ports.all[port] = ports.all[*spec.in_place_of];
      continue;
    }
    Shape& shape = ports.lists[2 * port] = spec.shape.value_or(Shape());
    for (; varying != axes_.end() && varying->port == port; ++varying)
      shape[varying->axis] = point[varying->size];
    const Strides& strides = ports.lists[2 * port + 1] = spec.layout.strides_for(shape);
    const bool is_number = !spec.shape && port < argument_count_;
    const DType type = is_number ? type_of_number(spec.dtype) : spec.dtype;
    ports.all[port] = {type, is_number, {{&spec, 0}, jit::bytes_of(type), shape, strides}};
  }
}

bool OpenSignature::read(std::span<const Port> ports, Point& point) const {
  point.assign(range_.size(), -1);
  for (const auto& [port, axis, size] : axes_) {
    if (point[size] >= 0) continue;
    if (port >= ports.size() || axis >= std::ssize(ports[port].footprint.shape)) return false;
    point[size] = ports[port].footprint.shape[axis];
  }
  return true;
}

}  // namespace ingot::dsl
