#include "tests/support/devices.h"

#include <cstdlib>
#include <sstream>

namespace ingot::testing {
namespace {

std::vector<Device> find_devices() {
  std::vector<Device> found;
  if (const char* names = std::getenv("INGOT_TEST_DEVICES")) {
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, ',');) found.emplace_back(name);
    return found;
  }
  found.emplace_back("cpu");
  if (__builtin_cpu_supports("x86-64-v4")) found.emplace_back("cpu:avx2");
  if (__builtin_cpu_supports("x86-64-v3")) found.emplace_back("cpu:sse4.2");
  found.emplace_back("reference");
  return found;
}

}  // namespace

const std::vector<Device>& test_devices() {
  static const std::vector<Device> all = find_devices();
  return all;
}

void on_every_device(void (*body)()) {
  for (const Device device : test_devices()) {
    INFO("on ", device.name());
    const DeviceScope scope(device);
    reset_stats();
    body();
  }
}

bool fuses() { return default_device().name() != "reference"; }

bool plans_everything() { return fuses() && compile_mode() == CompileMode::wait; }

bool is_simulated() { return !fuses() || std::getenv("INGOT_TEST_SIMULATED") != nullptr; }

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

}  // namespace ingot::testing
