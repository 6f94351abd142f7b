// The numbers by which DLPack knows kinds of device.
#pragma once

#include <cstdint>

namespace ingot::dlpack {

enum DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, opencl = 4, cuda_managed = 13 };

}  // namespace ingot::dlpack
