// The application's own context and queue, on a driver with another LLVM inside.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;

DEVICE_TEST("work goes to the application's queue, in memory from its allocator") {
  cl_device_id id = nullptr;
  clGetCommandQueueInfo(
      static_cast<cl_command_queue>(ig::native_handles(ig::default_device()).queue),
      CL_QUEUE_DEVICE, sizeof(void*), static_cast<void*>(&id), nullptr);
  auto* const context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  auto* const queue = clCreateCommandQueue(context, id, 0, nullptr);
  const ig::DeviceScope scope(ig::share_device(ig::default_device(), {context, queue}));
  CHECK(ig::native_handles(ig::default_device()).queue == queue);

  cl_mem given = nullptr;
  ig::set_allocator(ig::Allocator{
      [&](std::size_t bytes) {
        return given = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
      },
      [](void* memory, std::size_t) { clReleaseMemObject(static_cast<cl_mem>(memory)); }});
  const Array x = ig::arange(3, ig::int32) * 7;
  ig::eval(x);
  ig::set_allocator(std::nullopt);
  std::vector<int> seen(3);
  clEnqueueReadBuffer(queue, given, CL_TRUE, 0, 12, seen.data(), 0, nullptr, nullptr);
  CHECK(seen == std::vector{0, 7, 14});
}

DEVICE_TEST("a forked child is refused the device, and keeps the CPU") {
  const Array x = ig::array({1, 2});
  CHECK(holds_in_child([&] {
    try {
      ig::eval(x + 1);
    } catch (const ig::DeviceError& error) {
      const ig::DeviceScope scope(ig::Device("cpu"));
      return std::string_view(error.what()).find("forked") != std::string::npos &&
             ig::sum(ig::arange(4)).item<std::int64_t>() == 6;
    }
    return false;
  }));
}
