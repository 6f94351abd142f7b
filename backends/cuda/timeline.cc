#include "backends/cuda/timeline.h"

#include <algorithm>

namespace ingot::cuda {
namespace {

/// Some tens of microseconds. A copy may wait for this much work that it does not need.
constexpr std::int64_t most_unmarked_bytes = 64 << 20;

}  // namespace

// The clock moves first, so that whatever has read the old moment is queued before the event.
runtime::Moment Timeline::mark() {
  const Context::Scope api(context_);
  Event& event = events_[now_ % events_.size()];
  if (event == nullptr) event = context_.create_event();
  const runtime::Moment ended = now_++;
  const Result result = api->record_event(event, context_.stream());
  if (result != Result::success) now_ = ended;
  context_.check(result, "order its work");
  unmarked_bytes_ = 0;
  return ended;
}

void Timeline::expect_work(std::int64_t bytes) {
  if (is_shared_) return;
  bytes = std::min(bytes, most_unmarked_bytes);
  if (unmarked_bytes_.fetch_add(bytes) + bytes < most_unmarked_bytes) return;
  const Context::Scope api(context_);
  const std::scoped_lock lock(mutex_);
  mark();
  unmarked_bytes_ = bytes;
}

void Timeline::precede(const Context& owner, Stream waiter, runtime::Moment moment) {
  const Context::Scope api(owner);
  const std::scoped_lock lock(mutex_);
  if (!has_passed(moment)) moment = mark();
  if (moment == runtime::before_all_work) return;
  moment = std::max(moment, now_ - std::ssize(events_));
  owner.check(api->follow_event(waiter, events_[moment % events_.size()], 0), "order its work");
}

// The consumer's own stream may be gone by now, or be one of several, or of another thread.
void Timeline::follow_context() {
  const Context::Scope api(context_);
  if (api->record_context != nullptr) {
    const std::scoped_lock lock(mutex_);
    if (of_context_ == nullptr) of_context_ = context_.create_event();
    if (api->record_context(context_.handle(), of_context_) == Result::success &&
        api->follow_event(context_.stream(), of_context_, 0) == Result::success)
      return;
  }
  context_.check(api->wait_for_context(), "wait for other libraries");
}

}  // namespace ingot::cuda
