#include "runtime/device/storage.h"

#include "jit/support/fail.h"
#include "runtime/device/device.h"
#include "runtime/device/transfer.h"
#include "runtime/device/undo.h"
#include "runtime/support/graph_lock.h"

namespace ingot::runtime {

Storage::Storage(Site site, std::int64_t bytes) : site(std::move(site)), bytes(bytes) {}

Storage::~Storage() = default;

void Storage::restore() {
  if (undo == nullptr) return;
  const std::int64_t step = 1;
  const Recovery recovery(*this, {{}, 1, {&bytes, 1}, {&step, 1}});
  const Site whole = [&] {
    const Unlocked unlocked;
    return recovery.run();
  }();
  if (undo != nullptr) site = whole;
  undo.reset();
}

void Storage::make_readable() {
  restore();
  if (!writing) return;
  fail<ArgumentError>("the array is being written through a pointer; end that access first");
}

std::optional<Site> Storage::withdraw(const Device& device, std::int64_t others) {
  if (undo != nullptr) return std::nullopt;
  packed.reset();
  const bool is_here = &site.device() == &device;
  if (mirrors == nullptr) {
    return is_here && site.buffer->references() == others + 1 ? std::optional(site) : std::nullopt;
  }
  std::optional<Site> taken = mirrors->withdraw(device, others + is_here);
  if (taken) {
    site = *taken;
    mirrors.reset();
  }
  return taken;
}

Placement Placement::filling(Ref<Buffer> buffer, jit::Extents strides) {
  const std::int64_t bytes = buffer->bytes();
  return {std::make_shared<Storage>(Site{std::move(buffer)}, bytes), 0, strides};
}

Site nearest_site(Storage& storage, const Device& device) {
  std::unique_lock lock(graph_lock());
  storage.make_readable();
  Site site = storage.mirrors != nullptr ? storage.mirrors->nearest(device) : storage.site;
  lock.unlock();
  site.buffer->verify();
  return site;
}

std::shared_ptr<Storage> mirror(Storage& storage, Device& device) {
  std::unique_lock lock(graph_lock());
  storage.make_readable();
  if (storage.mirrors == nullptr && storage.loan == nullptr) {
    storage.mirrors = std::make_shared<Mirrors>(storage.site);
  }
  const std::shared_ptr<Mirrors> table = storage.mirrors;
  Site site = table != nullptr ? table->nearest(device) : storage.site;
  lock.unlock();

  if (table == nullptr) site = duplicate(site, storage.bytes, device);
  if (&site.device() != &device) site = table->add(duplicate(site, storage.bytes, device));
  auto result = std::make_shared<Storage>(std::move(site), storage.bytes);
  result->mirrors = table;
  return result;
}

void bring_home(Storage& storage, Device& device) {
  const std::shared_ptr<Storage> there = mirror(storage, device);
  const std::scoped_lock lock(graph_lock());
  if (&storage.site.device() != &device) storage.site = there->site;
}

}  // namespace ingot::runtime
