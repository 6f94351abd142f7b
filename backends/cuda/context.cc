#include "backends/cuda/context.h"

#include <ingot/error.h>

namespace ingot::cuda {

Context::Context(const Properties& gpu, const std::optional<NativeHandles>& shared)
    : name_(gpu.name) {
  if (shared) {
    handle_ = static_cast<ContextHandle>(shared->context);
    stream_ = static_cast<Stream>(shared->queue);
  }
  if (handle_ == nullptr) check(driver().retain_context(&handle_, gpu.handle), "open the device");
  const Scope api(*this);
  if (!shared) {
    stream_ = create_stream();
    return;
  }
  DeviceHandle owner = 0;
  check(api->context_device(&owner), "use the application's context");
  if (owner != gpu.handle) throw DeviceError(name_ + ": the context belongs to another GPU");
  if (reinterpret_cast<std::uintptr_t>(stream_) == stream_per_thread) {
    throw ArgumentError(
        "share_device: the per-thread stream does not order one thread's work after another's; "
        "create a stream");
  }
  ContextHandle home = nullptr;
  check(api->stream_context(stream_, &home), "use the application's stream");
  if (home != handle_) throw DeviceError(name_ + ": the stream belongs to another context");
}

void Context::synchronize() const {
  const Scope api(*this);
  check(api->wait_for_stream(stream_), "wait for its work");
}

Stream Context::create_stream() const {
  Stream stream = nullptr;
  check(Scope(*this)->create_stream(&stream, stream_non_blocking), "create a stream");
  return stream;
}

Event Context::create_event() const {
  Event event = nullptr;
  check(Scope(*this)->create_event(&event, event_without_timing), "create an event");
  return event;
}

Context::Scope::Scope(const Context& context) : driver_(driver()) {
  context.check(driver_.push_context(context.handle_), "make its context current");
}

Context::Scope::~Scope() {
  ContextHandle popped = nullptr;
  driver_.pop_context(&popped);
}

}  // namespace ingot::cuda
