// A function of single elements, with loops and branches, that is written on arrays of rank 0. It
// is recorded once, and a call of it is one node, which fuses as a lifted function does.
#pragma once

#include "dsl/control/body.h"
#include "dsl/lifted/lifted_code.h"

namespace ingot::dsl {

class ElementFunction {
 public:
  /// `f` captures no array. It is recorded on the device, but can then be called on any.
  ElementFunction(const std::string& name, runtime::Device& device, const detail::ArrayFunction& f,
                  const std::vector<DType>& parameters);

  /// The arguments have the parameters' types, and broadcast.
  [[nodiscard]] Arrays operator()(Arrays arguments) const;

 private:
  /// It is never let go.
  const detail::LiftedCode* code_;
  std::vector<std::pair<DType, std::uint64_t>> numbers_;
};

}  // namespace ingot::dsl
