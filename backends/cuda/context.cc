#include "backends/cuda/context.h"

namespace ingot::cuda {

Context::Context(const Properties& gpu) : name_(gpu.name) {
  check(driver().retain_context(&handle_, gpu.handle), "open the device");
  const Scope api(*this);
  check(api->create_stream(&stream_, stream_non_blocking), "create a stream");
}

void Context::synchronize() const {
  const Scope api(*this);
  check(api->wait_for_stream(stream_), "wait for its work");
}

Context::Scope::Scope(const Context& context) : driver_(driver()) {
  context.check(driver_.push_context(context.handle_), "make its context current");
}

Context::Scope::~Scope() {
  ContextHandle popped = nullptr;
  driver_.pop_context(&popped);
}

}  // namespace ingot::cuda
