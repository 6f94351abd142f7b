// Devices, contexts and failures from which the back end recovers. These need the stand-in.
#include <filesystem>
#include <fstream>

#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"
#include "dsl/memory/dlpack_abi.h"
#include "tests/backends/cuda/failing.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ingot::cuda::Result;

namespace {

ig::Array three(const char* device = "cuda") {
  return ig::array(std::vector{1, 2, 3}, {3}).to(ig::Device(device));
}

ig::Array mebibytes(int count) {
  const std::vector<std::uint8_t> ones(count << 20, 1);
  return ig::array(ones.data(), {ones.size()}, ig::uint8, ig::Device("cuda:1"));
}

}  // namespace

TEST_CASE("devices are numbered from 0") {
  CHECK(ig::Device("cuda") == ig::Device("cuda:0"));
  CHECK(ig::Device("cuda").name() == "cuda:0");
  CHECK(ig::Device("cuda:1") != ig::Device("cuda:0"));
  for (const char* name : {"cuda:2", "cuda:-1", "cuda:x", "cuda:0x", "cuda:99999999999"}) {
    CHECK_REFUSED(ig::Device(name), DeviceError, "this machine has 2, numbered from 0");
  }
}

TEST_CASE("arrays move between two GPUs, of which one takes only PTX") {
  const ig::Array first = three("cuda:0") * 2;
  const ig::Array second = first.to(ig::Device("cuda:1")) + three("cuda:1");
  CHECK(second.to(ig::Device("cuda:0")).to_vector<int>() == std::vector{3, 6, 9});
  CHECK_REFUSED(first + second, Error, "cuda:1");
}

TEST_CASE("the application's context stays current") {
  const ingot::cuda::Driver& api = ingot::cuda::driver();
  ingot::cuda::ContextHandle theirs = nullptr;
  ingot::cuda::ContextHandle current = nullptr;
  REQUIRE(api.retain_context(&theirs, 1) == Result::success);
  REQUIRE(api.push_context(theirs) == Result::success);
  CHECK((three("cuda:0") * 2).to_vector<int>() == std::vector{2, 4, 6});
  CHECK(api.pop_context(&current) == Result::success);
  CHECK((current == theirs));
  CHECK(api.pop_context(&current) != Result::success);
}

TEST_CASE("a full device trims its pool, once queued work is done with it") {
  ig::Array corner = mebibytes(36)(ig::Slice{0, 2}) + 1;
  ig::eval(corner);
  const ig::Array large = mebibytes(44);
  CHECK(corner.to_vector<std::uint8_t>() == std::vector<std::uint8_t>{2, 2});
  CHECK_REFUSED(mebibytes(30), MemoryError, "out of memory on cuda:1");
  CHECK(large(-1).item<std::uint8_t>() == 1);
}

TEST_CASE("a failed allocation leaves the array pending") {
  const ig::Array pending = ig::broadcast_to(three(), {7001, 3}) + 1;
  {
    const Failing failing("cuMemAlloc_v2=2");
    CHECK_REFUSED(ig::eval(pending), MemoryError, "out of memory on cuda:0");
  }
  ig::eval(pending);
  CHECK(pending(-1).to_vector<int>() == std::vector{2, 3, 4});
}

TEST_CASE("a failed compile gives the log and saves the source") {
  const ig::Array pending = three() ^ 5;
  std::string message;
  try {
    const Failing failing("nvrtcCompileProgram=6");
    ig::eval(pending);
  } catch (const ig::DeviceError& error) {
    message = error.what();
  }
  CHECK(message.ends_with("error: injected by the stand-in"));
  const std::size_t start = message.find('/');
  REQUIRE(start != std::string::npos);
  const std::string path = message.substr(start, message.find('\n') - start);
  using std::filesystem::perms;
  CHECK(std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write));
  std::string source;
  std::getline(std::ifstream(path), source, '\0');
  CHECK(source.find("__global__") != std::string::npos);
  std::filesystem::remove(path);
  CHECK(pending.to_vector<int>() == std::vector{4, 7, 6});
}

TEST_CASE("a failed load, launch or copy says so, and loses nothing") {
  const ig::Array pending = ~three();
  const std::pair<const char*, const char*> failures[] = {
      {"cuCtxPushCurrent_v2=201", "cuda:0: could not make its context current"},
      {"cuModuleLoadData=222", "could not load a kernel: CUDA error 222; update the driver"},
      {"cuModuleGetFunction=400", "cuda:0: could not load a kernel"},
      {"cuLaunchKernel=701", "could not launch a kernel: the launch needs too much (CUDA_ERROR_L"},
      {"cuMemcpyDtoHAsync_v2=1", "cuda:0: could not copy from the device"},
      {"cuEventSynchronize=1", "cuda:0: could not copy from the device"}};
  for (const auto& failure : failures) {
    const Failing failing(failure.first);
    CHECK_REFUSED(pending.to_vector<int>(), DeviceError, failure.second);
  }
  CHECK(ig::array(std::vector{7}, {1}).to(pending.device()).item<int>() == 7);
  CHECK(pending.to_vector<int>() == std::vector{-2, -3, -4});
  const Failing failing("cuMemcpyHtoDAsync_v2=1");
  CHECK_REFUSED(three(), DeviceError, "cuda:0: could not copy to the device");
}

TEST_CASE("every error that outlasts its call is reported as such") {
  const ig::Array x = three();
  for (const int error : {226, 721, 810, 911}) {
    const Failing failing(("cuStreamSynchronize=" + std::to_string(error)).c_str());
    CHECK_REFUSED(ig::synchronize(x.device()), DeviceError, "until the process restarts");
  }
}

TEST_CASE("the pool gives up its cache when code or a library finds no memory") {
  const ig::Device gpu("cuda");
  const ig::DeviceScope scope(ig::share_device(gpu, ig::native_handles(gpu)));
  const ig::Array x = sample({24, 24}, ig::float32, 1);
  const std::pair<const char*, ig::Array> cases[] = {{"cuModuleLoadData=2", ig::floor(x)},
                                                     {"cublasCreate_v2=3", ig::matmul(x, x)},
                                                     {"cufftMakePlanMany=2", ig::fft::rfft(x)}};
  for (const auto& each : cases) {
    std::ignore = ig::array({1, 2});
    REQUIRE(ig::memory_report().cached_bytes > 0);
    const Failing failing(each.first);
    CHECK_THROWS_AS(ig::eval(each.second), ig::MemoryError);
    CHECK(ig::memory_report().cached_bytes == 0);
  }
}

TEST_CASE("cuFFT works in the pool's memory, and is given only real ends") {
  const ig::DeviceScope scope(ig::Device("cuda"));
  const ig::Array x = sample({4, 64}, ig::complex64, 1);
  ig::trim();
  ig::eval(ig::fft::fft(x));
  CHECK(ig::memory_report().cached_bytes == 2 * x.bytes());
  for (const ig::DType type : {ig::complex64, ig::complex128}) {
    for (const int n : {8, 9}) {
      const auto build = [&] { return ig::fft::irfft(sample({3, 5}, type, 2), {.n = n}); };
      CHECK(difference_from_reference(build, 1e-5) == "");
    }
  }
}

TEST_CASE("the libraries take complex numbers that are aligned only as their parts") {
  const ig::Device gpu("cuda");
  const ig::DeviceScope scope(gpu);
  ig::Array floats = sample(2 * 2 * 24 * 24 + 1, ig::float32, 1);
  const ig::ReadWriteAccess<float> access(floats);
  const ig::Array odd = ig::borrow({access.data(), ig::complex64, 4}, {2, 24, 24}, {.device = gpu});
  const ig::Array even = odd.to(ig::Device("reference"));
  const auto product = [](const ig::Array& x) { return ig::matmul(ig::flip(x, {.axis = 0}), x); };
  CHECK_SAME(product(odd), product(even), 1e-3);
  CHECK_SAME(ig::fft::fft(odd), ig::fft::fft(even), 1e-3);
  ig::eval_into(odd, ig::matmul(odd, odd));
  CHECK_SAME(odd, ig::matmul(even, even), 1e-3);
}

TEST_CASE("a stream that cannot order a device's work is refused") {
  const ig::Device gpu("cuda:0");
  void* const elsewhere = ig::native_handles(ig::Device("cuda:1")).queue;
  void* const per_thread = reinterpret_cast<void*>(ingot::cuda::stream_per_thread);
  CHECK_REFUSED(ig::share_device(gpu, {nullptr, elsewhere}), DeviceError, "another context");
  CHECK_REFUSED(ig::share_device(gpu, {nullptr, per_thread}), ArgumentError, "per-thread");
}

TEST_CASE("DLPack's managed memory is numbered 0 on every GPU") {
  const ig::Array x = three("cuda:1");
  DLManagedTensorVersioned* const given = ig::to_dlpack(x);
  DLTensor& tensor = given->dl_tensor;
  CHECK(tensor.device.device_type == kDLCUDA);
  CHECK(tensor.device.device_id == 1);
  tensor.device.device_type = kDLCUDAManaged;
  tensor.device.device_id = 0;
  CHECK_REFUSED(ig::from_dlpack(given, ig::Device("cpu")), DeviceError, "which is not cpu");
  CHECK_SAME(ig::from_dlpack(given, x.device()), x);
}

TEST_CASE("the real NVRTC picks an output, and explains what it refuses") {
  using Format = ingot::cuda::Output::Format;
  const ingot::cuda::Nvrtc real({std::getenv("INGOT_TEST_NVRTC")});
  CHECK(real.output_for(86).format == Format::cubin);
  CHECK(real.output_for(990).format == Format::ptx);
  CHECK_REFUSED(real.output_for(20), DeviceError, "no longer supports compute capability 2.0");
  CHECK_REFUSED(real.compile("int x = missing;", real.output_for(90)), DeviceError,
                "identifier \"missing\" is undefined");
}
