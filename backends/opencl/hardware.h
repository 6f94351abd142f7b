// The OpenCL devices of this machine, and what each can do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/opencl/api.h"
#include "jit/target/target.h"

namespace ingot::opencl {

/// The defaults are those of a modest GPU, which `ingot dump` shows code for.
struct Hardware {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string model;
  bool is_gpu = true;
  /// Why Ingot cannot use it, if it cannot.
  std::string obstacle;

  std::int64_t compute_units = 16;
  std::int64_t group_size = 256;
  std::int64_t local_bytes = 32 << 10;
  std::int64_t parameter_bytes = 1024;
  std::int64_t memory_bytes = 0;
  std::int64_t allocation_bytes = 0;
  int address_bits = 64;

  bool float64 = true;
  bool atomics64 = true;
  /// These two are about float32. In float64 they are not optional.
  bool subnormals = true;
  bool exact_division = true;

  [[nodiscard]] jit::Target target() const;
  [[nodiscard]] std::string description() const;
};

/// GPUs come first. Never empty: throws a `DeviceError` that says what to install instead.
const std::vector<Hardware>& all_hardware();

}  // namespace ingot::opencl
