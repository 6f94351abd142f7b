#include "tests/support/devices.h"
#include "tests/support/random_script.h"

using namespace ingot::testing;

TEST_CASE("the shrinker leaves only the step that fails, on inputs that it can still run") {
  const Judge judge = [](const Script& script) {
    const ig::DeviceScope scope(ig::Device("reference"));
    CHECK(script.run().size() == script.results.size());
    return script.text().find("cumulative_") != std::string::npos ? "it scans" : "";
  };
  int failing = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Script script = random_script(seed, 200);
    if (judge(script).empty()) continue;
    ++failing;
    const std::string text = shrink(script, judge).text();
    INFO(text);
    CHECK(text.find("cumulative_") != std::string::npos);
    // An input, the step and the result.
    CHECK(std::ranges::count(text, '\n') == 3);
  }
  CHECK(failing > 3);
}
