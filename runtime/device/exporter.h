// What a back end does to make an object file that needs no Ingot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/kernel/kernel.h"
#include "jit/target/target.h"

namespace ingot::runtime {

/// A function, planned for each instruction set of one kind of machine.
struct Shipment {
  struct Version {
    std::string instructions;
    jit::Target target;
    std::vector<jit::Kernel> kernels = {};
    std::string table = {};
  };

  std::string machine;
  std::string name;
  std::vector<Version> versions = {};
  std::vector<std::string> constants = {};
  /// For each argument, its type if it is passed by value.
  std::vector<std::optional<DType>> arguments = {};
  int results = 0;
  int sizes = 0;
};

struct Exporter {
  /// Empty versions for all that a machine may have, from the oldest.
  std::vector<Shipment::Version> (*versions)(const std::string& machine);
  std::string (*object)(const Shipment& shipment);
};

}  // namespace ingot::runtime
