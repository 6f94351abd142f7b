// What C++ has scopes for, as settings of the calling thread.
#include "dsl/c/boundary.h"
#include "dsl/core/checker.h"
#include "runtime/support/polling.h"

using namespace ingot;
using namespace ingot::c;

struct ingot_stop_s {
  StopScope::Clock::time_point deadline;
  std::stop_source source = {};
};

ingot_status ingot_set_checking(bool enabled) {
  return guarded(
      [&] { enabled ? void(dsl::Checker::exchange(true)) : dsl::Checker::leave(false, true); });
}

ingot_status ingot_stop_create(ingot_stop* out, double seconds) {
  return give(out, [&] {
    return new ingot_stop_s{runtime::deadline_after(std::chrono::duration<double>(seconds))};
  });
}

ingot_status ingot_stop_request(ingot_stop stop) {
  return guarded([&] { not_null(stop, "the stop")->source.request_stop(); });
}

ingot_status ingot_stop_release(ingot_stop stop) {
  return guarded([&] { delete not_null(stop, "the stop"); });
}

ingot_status ingot_set_stop(ingot_stop stop) {
  thread_local std::optional<StopScope> scope;
  return guarded([&] {
    scope.reset();
    if (stop != nullptr) scope.emplace(stop->source.get_token(), stop->deadline);
  });
}
