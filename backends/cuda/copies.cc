#include "backends/cuda/copies.h"

#include <ingot/error.h>

namespace ingot::cuda {
namespace {

using runtime::HostMemory;
using runtime::Site;

/// A smaller staged upload takes less time than ordering two streams, and the host does not wait
/// for it anyway.
constexpr std::int64_t least_overtaking_bytes = 256 << 10;

Address address_of(const Site& site) { return reinterpret_cast<std::uintptr_t>(site.address()); }

// The caller may go on to launch kernels on the buffer by itself, so the write has no moment.
void note_copy_to(const Site& site) {
  site.buffer->note_use();
  site.buffer->forget_last_write();
}

}  // namespace

Copies::Copies(const Context& context, Timeline& timeline)
    : context_(context),
      timeline_(timeline),
      in_order_(context, context.stream()),
      inbound_(context, context.create_stream()),
      outbound_(context, context.create_stream()),
      arrived_(context.create_event()) {}

// If another thread records the event again in between, the wait is only for more.
void Copies::hold_back(const Context& waiter) {
  context_.check(Context::Scope(context_)->record_event(arrived_, inbound_.stream),
                 "copy to the device");
  waiter.check(Context::Scope(waiter)->follow_event(waiter.stream(), arrived_, 0),
               "order its work");
}

void Copies::send(Route& route, const Site& to, const void* from, std::int64_t bytes,
                  HostMemory kind) {
  if (kind == HostMemory::ordinary)
    return route.staging.upload(address_of(to), static_cast<const std::byte*>(from), bytes);
  const Context::Scope api(context_);
  context_.check(api->copy_to_device(address_of(to), from, bytes, route.stream),
                 "copy to the device");
  context_.check(api->wait_for_stream(route.stream), "copy to the device");
}

void Copies::upload(const Site& to, const void* from, std::int64_t bytes, HostMemory kind) {
  const runtime::Moment last_use = to.buffer->last_use();
  const bool is_slight = kind == HostMemory::ordinary && bytes < least_overtaking_bytes;
  if (is_slight || !timeline_.has_passed(last_use)) {
    send(in_order_, to, from, bytes, kind);
    return note_copy_to(to);
  }
  timeline_.precede(context_, inbound_.stream, last_use);
  try {
    send(inbound_, to, from, bytes, kind);
  } catch (const Error&) {
    hold_back(context_);  // Some pieces may be queued, and the buffer will be used again.
    throw;
  }
  hold_back(context_);
  note_copy_to(to);
}

// The copy is over on return, so no kernel has to wait for it.
void Copies::download(void* to, const Site& from, std::int64_t bytes, HostMemory kind) {
  const runtime::Moment last_write = from.buffer->last_write();
  const bool overtakes = timeline_.has_passed(last_write);
  if (overtakes) timeline_.precede(context_, outbound_.stream, last_write);
  Route& route = overtakes ? outbound_ : in_order_;
  if (kind == HostMemory::ordinary)
    return route.staging.download(static_cast<std::byte*>(to), address_of(from), bytes);
  const Context::Scope api(context_);
  context_.check(api->copy_to_host(to, address_of(from), bytes, route.stream),
                 "copy from the device");
  context_.check(api->wait_for_stream(route.stream), "copy from the device");
}

void Copies::copy(const Site& to, const Site& from, std::int64_t bytes) {
  timeline_.expect_work(2 * bytes);
  const Context::Scope api(context_);
  context_.check(api->copy_on_device(address_of(to), address_of(from), bytes, context_.stream()),
                 "copy on the device");
  from.buffer->note_use();
  note_copy_to(to);
}

// Any failure leaves the driver to route the copy by itself.
void Copies::connect(const Context& peer) {
  const Context::Scope api(context_);
  const std::scoped_lock lock(mutex_);
  if (peer.handle() != context_.handle() && peers_.insert(peer.handle()).second)
    api->reach_peer(peer.handle(), 0);
}

// The source's stream waits too, since its next kernels may overwrite or reuse the memory.
void Copies::fetch(const Site& to, Copies& source, const Site& from, std::int64_t bytes) {
  connect(source.context_);
  source.connect(context_);
  source.timeline_.precede(context_, inbound_.stream, from.buffer->last_write());
  timeline_.precede(context_, inbound_.stream, to.buffer->last_use());
  const Context::Scope api(context_);
  context_.check(api->copy_from_peer(address_of(to), context_.handle(), address_of(from),
                                     source.context_.handle(), bytes, inbound_.stream),
                 "copy from another device");
  hold_back(context_);
  hold_back(source.context_);
  from.buffer->note_use();
  note_copy_to(to);
}

}  // namespace ingot::cuda
