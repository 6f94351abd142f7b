#include "runtime/device/sharing.h"

#include <map>
#include <tuple>

#include "jit/support/fail.h"
#include "runtime/device/device.h"
#include "runtime/support/setting.h"

namespace ingot {
namespace {

using Threads = runtime::Setting<const ParallelFor, runtime::nothing<const ParallelFor>>;

}  // namespace

std::unique_ptr<runtime::Device> runtime::Device::share(const std::string& /*name*/,
                                                        const NativeHandles& /*handles*/) {
  fail<DeviceError>("share_device: {} has no queue to share; for its threads see set_parallel_for",
                    name());
}

Device share_device(Device hardware, const NativeHandles& handles) {
  static constinit std::mutex mutex;
  static auto* const shared =
      new std::map<std::tuple<std::pair<int, int>, void*, void*>, std::unique_ptr<runtime::Device>>;
  runtime::Device& model = runtime::Device::of(hardware);
  const std::tuple key(model.dlpack_id(), handles.context, handles.queue);
  const std::scoped_lock lock(mutex);
  if (!shared->contains(key))
    shared->emplace(
        key, model.share(fmt::format("{} (shared {})", model.name(), shared->size() + 1), handles));
  return shared->at(key)->handle();
}

void set_allocator(std::optional<Allocator> allocator, Device device) {
  if (allocator && (!allocator->allocate || !allocator->release))
    fail<ArgumentError>("set_allocator: one of the functions is empty");
  runtime::Device::of(device).pool().set_allocator(std::move(allocator));
}

void set_parallel_for(ParallelFor parallel_for) {
  Threads::set(parallel_for ? std::make_shared<const ParallelFor>(std::move(parallel_for))
                            : nullptr);
}

std::shared_ptr<const ParallelFor> runtime::parallel_for() { return Threads::get(); }

}  // namespace ingot
