// The stand-in's streams and events.
#include "tests/backends/cuda/stand_in/calls.h"

namespace stand_in {
namespace {

struct Event {
  Gpu* gpu;
  std::vector<Stream::Point> points = {};
};

Stream::Point end_of(Stream* stream) { return {stream, stream->position()}; }

}  // namespace

extern "C" {

int cuStreamCreate(Stream** stream, unsigned /*flags*/) {
  return call_in_context(__func__, [&](Gpu& gpu) { return give(stream, gpu.create_stream()); });
}

int cuStreamGetCtx(Stream* stream, Gpu** context) {
  return call_in_context(__func__, [&](Gpu& gpu) {
    return give(context, stream != nullptr ? &gpu.resolve(stream)->gpu : &gpu);
  });
}

int cuStreamSynchronize(Stream* stream) {
  return call_on_stream(__func__, stream,
                        [&](Gpu&) { return stream->run_until(stream->position()); });
}

int cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return call_on_stream(__func__, stream, [&](Gpu&) {
    if (event == nullptr || flags != 0) return invalid_value;
    for (const Stream::Point point : event->points) stream->follow(point);
    return success;
  });
}

int cuCtxSynchronize() {
  return call_in_context(__func__, [&](Gpu& gpu) {
    for (Stream* stream : gpu.streams) stream->run_until(stream->position());
    return gpu.fault;
  });
}

int cuEventCreate(Event** event, unsigned /*flags*/) {
  return call_in_context(__func__, [&](Gpu& gpu) { return give(event, new Event{&gpu}); });
}

int cuEventRecord(Event* event, Stream* stream) {
  return call_on_stream(__func__, stream, [&](Gpu& gpu) -> int {
    if (event->gpu != &gpu) return invalid_handle;
    return give(event, Event{&gpu, {end_of(stream)}});
  });
}

int cuCtxRecordEvent(Gpu* context, Event* event) {
  return call(__func__, [&] {
    if (event->gpu != context) return invalid_handle;
    event->points.clear();
    for (Stream* stream : context->streams) event->points.push_back(end_of(stream));
    return success;
  });
}

int cuEventSynchronize(Event* event) {
  return call_in_context(__func__, [&](Gpu&) {
    for (const auto [stream, position] : event->points) stream->run_until(position);
    return event->gpu->fault;
  });
}

}  // extern "C"
}  // namespace stand_in
