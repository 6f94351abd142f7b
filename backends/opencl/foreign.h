// Checking the buffers and the queues that the application hands over.
#pragma once

#include "backends/opencl/api.h"
#include "runtime/device/device.h"

namespace ingot::opencl {

/// Throws unless the bytes lie in a buffer of the context that kernels can read. A sub-buffer is
/// located in its parent, so that the two are seen to overlap.
runtime::ForeignMemory locate(std::string_view device, cl_context context, cl_mem memory,
                              std::int64_t byte_offset, std::int64_t bytes);

/// Whether its flags forbid the host to read it, or to write it.
bool restricts_host(cl_mem memory);

/// Throws unless the queue is of this context and hardware, and runs in order.
void check_queue(std::string_view device, cl_device_id hardware, cl_context context,
                 cl_command_queue queue);

}  // namespace ingot::opencl
