// One test body for every device.
#pragma once

#include <doctest/doctest.h>
#include <ingot/ingot.h>

#include <string>
#include <vector>

namespace ig = ingot;

namespace ingot::testing {

/// The devices named in INGOT_TEST_DEVICES, separated by commas. Without it: "cpu", each narrower
/// instruction set that this processor has, and "reference".
const std::vector<Device>& test_devices();

/// Runs `body` with each of them as the default device, and with fresh statistics.
void on_every_device(void (*body)());

/// Whether the default device fuses, as all but the interpreter do.
bool fuses();
/// Whether the default device is a simulator, too slow for large arrays.
bool is_simulated();

/// Whether every graph gets a plan, and every kernel is compiled, so that a test can count those.
bool plans_everything();

/// Sets the mode of compiling while it lives.
class CompileScope {
 public:
  explicit CompileScope(CompileMode mode) { set_compile_mode(mode); }
  CompileScope(const CompileScope&) = delete;
  CompileScope& operator=(const CompileScope&) = delete;
  ~CompileScope() { set_compile_mode(before_); }

 private:
  CompileMode before_ = compile_mode();
};

/// The number in an environment variable, by which a test is made to do more than CI has it do.
std::uint64_t setting(const char* name, std::uint64_t otherwise);

}  // namespace ingot::testing

#define INGOT_DEVICE_TEST(name, body)                        \
  static void body();                                        \
  TEST_CASE(name) { ingot::testing::on_every_device(body); } \
  static void body()
#define DEVICE_TEST(name) INGOT_DEVICE_TEST(name, DOCTEST_ANONYMOUS(device_test_))
