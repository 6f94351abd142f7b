// Events along a device's stream, by which another stream waits for just a part of its work.
//
//   stream:   a = f(x)   event 0   b = g(a)   c = h(a)   event 1   d = k(c)
//   moment:      0                    1          1                    2
//
// A download of `a` waits for event 0, and runs beside the other kernels. An event takes a good
// part of a launch's time, so there is one only before or after enough work to be worth overtaking.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "backends/cuda/context.h"
#include "runtime/device/buffer.h"

namespace ingot::cuda {

class Timeline {
 public:
  /// On the application's stream nothing may overtake, since Ingot does not see all the work there.
  Timeline(const Context& context, std::atomic<runtime::Moment>& now, bool is_shared)
      : context_(context), now_(now), is_shared_(is_shared) {}

  /// See `runtime::Device::expect_work`.
  void expect_work(std::int64_t bytes);

  /// Whether the work up to this moment can be waited for without what follows it.
  [[nodiscard]] bool has_passed(runtime::Moment moment) const {
    return !is_shared_ && moment < now_;
  }

  /// Makes a stream, of this context or another, wait for the work up to this moment.
  void precede(const Context& owner, Stream waiter, runtime::Moment moment);

  /// Makes the device's stream wait for all that any stream of its context has been given.
  void follow_context();

 private:
  /// Ends the present moment with an event, and returns it.
  runtime::Moment mark();

  const Context& context_;
  std::atomic<runtime::Moment>& now_;
  bool is_shared_;
  /// The work expected since the last event.
  std::atomic<std::int64_t> unmarked_bytes_ = 0;
  std::mutex mutex_;
  /// Those that end the latest moments, as a ring.
  std::array<Event, 64> events_ = {};
  Event of_context_ = nullptr;
};

}  // namespace ingot::cuda
