#include "tests/support/random_graph.h"

#include <cstdlib>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;

namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

}  // namespace

// INGOT_TEST_SEED and INGOT_TEST_PROGRAMS choose other programs, or more of them.
DEVICE_TEST("random graphs agree with the interpreter") {
  if (!fuses()) return;
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0);
  const std::uint64_t count = setting("INGOT_TEST_PROGRAMS", 400);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const std::int64_t most_elements = seed % 8 == 0 && !is_simulated() ? 150000 : 2500;
    INFO("seed ", seed);
    const RandomGraph got = random_graph(seed, most_elements);
    INFO(got.description);
    ig::eval(got.results);
    const ig::DeviceScope scope(ig::Device("reference"));
    const RandomGraph want = random_graph(seed, most_elements);
    for (std::size_t k = 0; k < got.results.size(); ++k)
      CHECK_SAME(got.results[k], want.results[k]);
  }
}
