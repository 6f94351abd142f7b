// A GPU's copies. One that can overtake queued kernels goes on a stream of its own, one for each
// direction. It waits there for the last work on its buffer, and later kernels wait for it.
#pragma once

#include <mutex>
#include <set>

#include "backends/cuda/staging.h"
#include "backends/cuda/timeline.h"
#include "runtime/device/device.h"

namespace ingot::cuda {

/// Its functions are those of `runtime::Device`.
class Copies {
 public:
  Copies(const Context& context, Timeline& timeline);

  void upload(const runtime::Site& to, const void* from, std::int64_t bytes,
              runtime::HostMemory kind);
  void download(void* to, const runtime::Site& from, std::int64_t bytes, runtime::HostMemory kind);
  void copy(const runtime::Site& to, const runtime::Site& from, std::int64_t bytes);
  /// `source` is of the device that holds `from`.
  void fetch(const runtime::Site& to, Copies& source, const runtime::Site& from,
             std::int64_t bytes);

 private:
  /// A stream, and the pinned memory that its copies pass through.
  struct Route {
    Route(const Context& context, Stream stream) : stream(stream), staging(context, stream) {}

    Stream stream;
    Staging staging;
  };

  void send(Route& route, const runtime::Site& to, const void* from, std::int64_t bytes,
            runtime::HostMemory kind);
  /// Makes that context's stream wait for the inbound copies.
  void hold_back(const Context& waiter);
  /// Lets this GPU reach that one's memory, where the hardware allows it.
  void connect(const Context& peer);

  const Context& context_;
  Timeline& timeline_;
  Route in_order_;
  Route inbound_;
  Route outbound_;
  Event arrived_;
  std::mutex mutex_;
  std::set<ContextHandle> peers_;
};

}  // namespace ingot::cuda
