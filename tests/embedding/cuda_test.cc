// The application's own stream.
#include "backends/cuda/driver.h"
#include "tests/embedding/helpers.h"

using namespace ingot::testing;

DEVICE_TEST("work goes to the application's stream") {
  const ig::cuda::Driver& api = ig::cuda::driver();
  const ig::Device gpu = ig::default_device();
  auto* context = static_cast<ig::cuda::ContextHandle>(ig::native_handles(gpu).context);
  ig::cuda::Stream stream = nullptr;
  api.push_context(context);
  api.create_stream(&stream, ig::cuda::stream_non_blocking);
  api.pop_context(&context);

  const ig::Device shared = ig::share_device(gpu, {nullptr, stream});
  CHECK(shared == ig::share_device(gpu, {nullptr, stream}));
  CHECK(ig::native_handles(shared).queue == stream);
  CHECK((ig::array({1, 2}).to(shared) * 3).to(gpu).to_vector<int>() == std::vector{3, 6});
  CHECK_REFUSED(ig::share_device(ig::Device("cpu"), {}), DeviceError, "no queue");
}
