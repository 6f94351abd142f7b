// Devices that lack something, and drivers that fail. Under the weak layer "opencl:0" is weak, and
// "opencl:1" is not.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/backends/opencl/trial.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

/// Makes the layer fail one kind of call, for as long as it lives.
class Failure {
 public:
  explicit Failure(const char* what) { set_(what); }
  Failure(const Failure&) = delete;
  Failure& operator=(const Failure&) = delete;
  ~Failure() { set_(""); }

 private:
  void (*set_)(const char*) = reinterpret_cast<void (*)(const char*)>(
      dlsym(dlopen(std::getenv("OPENCL_LAYERS"), RTLD_NOW), "set_failure"));
};

Array megabytes(int count) { return ig::array(std::vector<std::uint8_t>(count << 20, 7)); }

std::string description_of(std::string_view name) {
  for (const ig::DeviceInfo& device : ig::devices()) {
    if (device.name == name && device.available) return device.description;
  }
  return "";
}

}  // namespace

TEST_CASE("devices are numbered, and listed with their features") {
  CHECK(ig::Device("opencl") == ig::Device("opencl:0"));
  CHECK(description_of("opencl:0")
            .ends_with("no float64, no 64-bit atomics, flushes float32 subnormals, inexact float32 "
                       "divide and sqrt, CLBlast found"));
  CHECK(description_of("opencl:1").find(", float64, 64-bit atomics") != std::string::npos);
  for (const char* name :
       {"opencl:2", "opencl:-1", "opencl:1x", "opencl:99999999999999999999999"}) {
    CHECK_REFUSED(ig::Device(name), DeviceError, "the last OpenCL device is 'opencl:1'");
  }
}

DEVICE_TEST("a device without float64 refuses it by name, and another takes it") {
  const Array x = ig::array({1.5, 2.5});
  CHECK_REFUSED(ig::eval(x + x), DeviceError, "opencl:0 has no float64");
  const Array moved = x.to(ig::Device("opencl:1"));
  CHECK((moved + moved).to_vector<double>() == std::vector{3.0, 5.0});
  CHECK_REFUSED(x + moved, DeviceError, "opencl:0 and opencl:1");
}

DEVICE_TEST("a device without 64-bit atomics refuses them by name") {
  Trial trial(1);
  trial.effect(Trial::root, ig::jit::Code::accumulate, trial.output(ig::array<std::int64_t>({0})),
               {trial.index(0), trial.integer(ig::int64, 1)});
  CHECK_REFUSED(trial.run(), DeviceError, "no 64-bit atomics");
}

DEVICE_TEST("groups shrink to what the device allows") {
  CHECK(kernel_device().target().group_size == 16);
  CHECK_AGREES(ig::matrix_transpose(sample({70, 50}, ig::int32, 1)) +
               sample({50, 70}, ig::int32, 2));
}

DEVICE_TEST("a kernel that cannot have its lanes says so, and nothing is lost") {
  const Array x = ig::array({1, 2}) * 3;
  {
    const Failure failure("group");
    CHECK_REFUSED(ig::eval(x), DeviceError, "work-groups of at most 8, and it needs 16");
  }
  CHECK(x.to_vector<int>() == std::vector{3, 6});
}

DEVICE_TEST("a compile failure gives the log and the saved source") {
  const Failure failure("compile");
  std::string message;
  try {
    ig::eval(ig::array({1, 2}) - 3);
  } catch (const ig::DeviceError& error) {
    message = error.what();
  }
  INFO(message);
  CHECK(message.find("missing_name") != std::string::npos);
  const std::size_t start = message.find(" /") + 1;
  const std::string path = message.substr(start, message.find(".cl", start) + 3 - start);
  std::ifstream file(path);
  REQUIRE(std::string(std::istreambuf_iterator<char>(file), {}).find("__kernel") !=
          std::string::npos);
  std::filesystem::remove(path);
}

DEVICE_TEST("cached memory is given up before memory runs out") {
  for (const int count : {1, 2, 3, 4}) CHECK(megabytes(count)(-1).item<std::uint8_t>() == 7);
  const Array first = megabytes(4);
  const Array second = megabytes(3);
  CHECK_REFUSED(megabytes(2), MemoryError, "out of memory on opencl:0");
  CHECK_REFUSED(megabytes(5), MemoryError, "one buffer holds at most 4194304");
  CHECK(megabytes(1)(0).item<std::uint8_t>() == 7);
}

DEVICE_TEST("a buffer that the driver cannot back is found out when it is allocated") {
  kernel_device().pool().trim();
  {
    const Failure failure("first use");
    CHECK_REFUSED(megabytes(4), MemoryError, "out of memory on opencl:0");
  }
  const Array first = megabytes(4);
  CHECK(megabytes(4)(0).item<std::uint8_t>() == 7);
}
