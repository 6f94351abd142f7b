#include "backends/opencl/foreign.h"

#include "jit/support/fail.h"

namespace ingot::opencl {
namespace {

template <class T>
T property(cl_mem memory, cl_mem_info which) {
  T value = {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some properties are handles.
  check(api().clGetMemObjectInfo(memory, which, sizeof(T), static_cast<void*>(&value), nullptr),
        "look up a cl_mem");
  return value;
}

}  // namespace

runtime::ForeignMemory locate(std::string_view device, cl_context context, cl_mem memory,
                              std::int64_t byte_offset, std::int64_t bytes) {
  if (property<cl_context>(memory, CL_MEM_CONTEXT) != context) {
    fail<DeviceError>(
        "{}: the cl_mem belongs to another context; create it in that of native_handles(device)",
        device);
  }
  const auto flags = property<cl_mem_flags>(memory, CL_MEM_FLAGS);
  if (property<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER ||
      (flags & CL_MEM_WRITE_ONLY) != 0) {
    fail<ArgumentError>("{}: the cl_mem is not a buffer that kernels can read", device);
  }
  const auto size = property<std::size_t>(memory, CL_MEM_SIZE);
  if (byte_offset < 0 || std::cmp_greater(byte_offset + bytes, size)) {
    fail<ArgumentError>("{}: the array spans bytes {} to {}, but the cl_mem has {}", device,
                        byte_offset, byte_offset + bytes, size);
  }
  auto* const parent = property<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  const auto start = static_cast<std::int64_t>(property<std::size_t>(memory, CL_MEM_OFFSET));
  return {{parent != nullptr ? parent : memory, start + byte_offset},
          (flags & CL_MEM_READ_ONLY) == 0};
}

bool restricts_host(cl_mem memory) {
  return (property<cl_mem_flags>(memory, CL_MEM_FLAGS) &
          (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)) != 0;
}

void check_queue(std::string_view device, cl_device_id hardware, cl_context context,
                 cl_command_queue queue) {
  if (context == nullptr || queue == nullptr)
    fail<ArgumentError>("share_device: {} needs a context and a queue", device);
  const auto ask = [&](cl_command_queue_info which) {
    std::uintptr_t answer = 0;
    check(api().clGetCommandQueueInfo(queue, which, sizeof answer, &answer, nullptr),
          "look up a queue");
    return answer;
  };
  if (ask(CL_QUEUE_DEVICE) != reinterpret_cast<std::uintptr_t>(hardware) ||
      ask(CL_QUEUE_CONTEXT) != reinterpret_cast<std::uintptr_t>(context)) {
    fail<DeviceError>("share_device: the queue is not one of {} in that context", device);
  }
  if ((ask(CL_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail<ArgumentError>(
        "share_device: the queue runs out of order; Ingot needs one that runs in order");
  }
}

}  // namespace ingot::opencl
