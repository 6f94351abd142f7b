// Each buffer, compile, launch and host allocation of a session fails in turn. The call that met
// the failure is made again, and the session must end as if nothing had happened.
#include <functional>

#include "tests/endurance/flaky.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

struct State {
  std::vector<int> memory = std::vector<int>(40, 1);
  Array lent = ig::borrow(memory, {.device = ig::default_device()});
  Array x = sample({70, 40}, ig::int32, 1);
  Array rows = ig::array({3, 69, -70});
  Array y = x + 0;
  Array z = lent * 2;
};

const std::function<void(State&)> calls[] = {
    [](State& s) { s.y = s.x - ig::max(s.x, {1, true}) + ig::sum(s.x, {0}); },
    [](State& s) { ig::eval(s.y); },
    [](State& s) { s.x.set(Slice{1, 5}, s.x(Slice{0, 4}) + 1); },
    [](State& s) { ig::eval(s.x); },
    [](State& s) { s.x.set(s.rows, s.x(s.rows) * 3); },
    [](State& s) { s.x = ig::scatter_add(s.x, {s.rows}, s.y(s.rows)); },
    [](State& s) { s.x += ig::cumulative_sum(s.y, {.axis = 0}); },
    [](State& s) { ig::eval(s.x, s.y); },
    [](State& s) { ig::eval_into(s.lent, ig::flip(s.lent) + s.x(0)); },
    [](State& s) { s.y = ig::sort(s.y) + ig::sum(s.x(s.x > 0)); },
    [](State& s) { s.y = s.y.to(ig::Device("reference")).to(s.x.device()); },
    [](State& s) {
      Array carried = s.z;
      for (int step = 0; step < 200; ++step) carried = carried * 3 + step;
      s.z = carried;
    },
    [](State& s) {
      const auto energy = [](const Array& v) { return ig::sum(v * v); };
      s.x = s.x + ig::astype(ig::grad(energy)(ig::astype(s.x & 15, ig::float32)), ig::int32);
    },
    [](State& s) { s.z = ig::compile([](const Array& v) { return v - ig::min(v); })({s.z})[0]; },
    [](State& s) { s.lent.make_private(); },
    [](State& s) { ig::eval(s.x, s.y, s.z); },
};

struct Outcome {
  std::vector<std::vector<int>> values;
  std::string error;
  bool has_failed = false;
};

Outcome run_session(FlakyDevice& device, Fault fault, std::int64_t successes) {
  const ig::DeviceScope scope(device.handle());
  Outcome outcome;
  State state;
  ig::trim();
  arm(fault, successes);
  for (const auto& call : calls) {
    try {
      call(state);
    } catch (const std::exception& error) {
      const bool has_class = fault == Fault::heap || dynamic_cast<const ig::Error*>(&error);
      outcome.error = has_class ? error.what() : "an error that is not Ingot's";
      call(state);
    }
  }
  outcome.has_failed = !disarm();
  for (const Array& each : {state.x, state.y, state.z, state.lent})
    outcome.values.push_back(ig::astype(each, ig::int32).to_vector<int>());
  outcome.values.push_back(state.memory);
  return outcome;
}

/// Returns how many failures it tried. With `cold`, each session starts with no plans.
std::int64_t fail_each(Fault fault, const char* message, bool cold, std::int64_t step = 1) {
  auto device = std::make_unique<FlakyDevice>();
  const Outcome right = run_session(*device, fault, -1);
  std::int64_t tried = 0;
  for (std::int64_t successes = 0;; successes += step, ++tried) {
    INFO("after ", successes);
    if (cold) device = std::make_unique<FlakyDevice>();
    const Outcome outcome = run_session(*device, fault, successes);
    if (!outcome.has_failed) break;
    // A stable sort does without the memory that it is refused.
    if (fault != Fault::heap || !outcome.error.empty())
      CHECK_MESSAGE(outcome.error.find(message) != std::string::npos, outcome.error);
    REQUIRE(outcome.values == right.values);
    REQUIRE(ig::memory_report(device->handle()).buffers.empty());
    REQUIRE(ig::memory_report(device->handle()).live_bytes == 0);
  }
  MESSAGE(tried, " failures");
  return tried;
}

}  // namespace

TEST_CASE("each buffer is refused in turn") {
  CHECK(fail_each(Fault::buffer, "out of memory on flaky", false) > 5);
}

TEST_CASE("each compile fails in turn") {
  CHECK(fail_each(Fault::compile, "flaky: could not", true) > 10);
}

TEST_CASE("each launch fails in turn") {
  CHECK(fail_each(Fault::launch, "flaky: could not launch", false) > 10);
}

TEST_CASE("each allocation on the host fails in turn") {
  CHECK(fail_each(Fault::heap, "", false) > 100);
}

// INGOT_TEST_STRIDE=1 tries every one.
TEST_CASE("allocations on the host fail while plans are made") {
  const auto stride = static_cast<std::int64_t>(setting("INGOT_TEST_STRIDE", 499));
  CHECK(fail_each(Fault::heap, "", true, stride) > 20);
}
