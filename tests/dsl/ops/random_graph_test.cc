#include "tests/support/devices.h"
#include "tests/support/miniature.h"
#include "tests/support/random_script.h"

using namespace ingot::testing;

// INGOT_TEST_SEED and INGOT_TEST_PROGRAMS choose other programs, or more of them.
DEVICE_TEST("random graphs agree with the interpreter") {
  if (!fuses()) return;
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0);
  const std::uint64_t count = setting("INGOT_TEST_PROGRAMS", 400);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const std::int64_t most = seed % 256 == 0 ? 600'000 : seed % 16 == 0 ? 70'000 : 2500;
    const std::string report = report_on(random_script(seed, is_simulated() ? 2500 : most));
    CHECK_MESSAGE(report.empty(), "seed ", seed, ": ", report);
  }
}

DEVICE_TEST("random graphs agree with the interpreter on the paths of large arrays") {
  if (!fuses()) return;
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0) + (1ULL << 32);
  const std::uint64_t count = setting("INGOT_TEST_PROGRAMS", 400) / 2;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Miniature miniature(seed);
    const std::string report = report_on(random_script(seed, is_simulated() ? 2500 : 12'000));
    CHECK_MESSAGE(report.empty(), "seed ", seed, ": ", report);
  }
}
