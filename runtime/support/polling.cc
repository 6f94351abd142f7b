#include "runtime/support/polling.h"

#include <cmath>
#include "jit/support/fail.h"
#include "jit/support/interruption.h"

namespace ingot {
namespace {

constinit thread_local StopScope* innermost = nullptr;

const StopScope* scope_in_force() {
  return runtime::Overwriting::is_under_way() ? nullptr : innermost;
}

}  // namespace

StopScope::StopScope(std::stop_token token, Clock::time_point deadline)
    : token_(std::move(token)), deadline_(deadline), outer_(std::exchange(innermost, this)) {
  jit::interruption_hook = runtime::poll;
  ++runtime::stop_scopes;
}

StopScope::StopScope(std::chrono::duration<double> time, std::stop_token token)
    : StopScope(std::move(token), runtime::deadline_after(time)) {}

StopScope::~StopScope() {
  --runtime::stop_scopes;
  // In C and in Python they may end in any order.
  StopScope** link = &innermost;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

void StopScope::check() const {
  for (const StopScope* each = this; each != nullptr; each = each->outer_) {
    if (each->token_.stop_requested()) throw StoppedError("the evaluation was cancelled");
    if (each->deadline_ != Clock::time_point::max() && Clock::now() >= each->deadline_)
      throw StoppedError("the evaluation has passed its deadline");
  }
}

namespace runtime {

StopScope::Clock::time_point deadline_after(std::chrono::duration<double> time) {
  using Clock = StopScope::Clock;
  if (std::isnan(time.count()) || time.count() < 0)
    fail<ArgumentError>("a time limit is 0 seconds or more, not {}", time.count());
  return time < Clock::duration::max() / 2
             ? Clock::now() + std::chrono::duration_cast<Clock::duration>(time)
             : Clock::time_point::max();
}

void set_embedder(const Embedder& hooks) {
  embedder = &hooks;
  jit::interruption_hook = poll;
}

void poll_stop_scope() {
  if (const StopScope* const scope = scope_in_force()) scope->check();
}

void poll() {
  check_stop();
  const Embedder* const hooks = embedder.load(std::memory_order_acquire);
  if (hooks != nullptr && !is_unpolled) hooks->poll();
}

Vigil::Vigil() : scope_(scope_in_force()) {}

bool Vigil::should_give_up() noexcept {
  Vigil* const vigil = current_;
  if (vigil == nullptr || vigil->has_ended()) return vigil != nullptr;
  try {
    // An embedder's poll may evaluate something else.
    const Share none(nullptr);
    if (vigil->owner_ == std::this_thread::get_id()) {
      poll();
    } else if (vigil->scope_ != nullptr) {
      vigil->scope_->check();
    }
  } catch (...) {
    if (!vigil->has_ended_.exchange(true)) vigil->cause_ = std::current_exception();
  }
  return vigil->has_ended();
}

}  // namespace runtime
}  // namespace ingot
