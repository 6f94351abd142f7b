// Devices, threads and settings.
#include <set>

#include "dsl/c/boundary.h"
#include "dsl/ops/fast_math.h"
#include "runtime/device/compile_mode.h"
#include "runtime/support/fork.h"

using namespace ingot;
using namespace ingot::c;

namespace {

const char* lasting(const std::string& text) {
  static auto* const mutex = new runtime::BriefMutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(*mutex);
  return texts->insert(text).first->c_str();
}

std::optional<std::string> path_or_off(const char* path) {
  return path != nullptr ? std::optional<std::string>(path) : std::nullopt;
}

}  // namespace

ingot_status ingot_device_count(size_t* out) {
  return give(out, [] { return devices().size(); });
}

ingot_status ingot_device_at(ingot_device_info* out, size_t number) {
  return give(out, [&] {
    const std::vector<DeviceInfo> all = devices();
    if (number >= all.size())
      fail<IndexError>("there is no device {} among {}", number, all.size());
    const DeviceInfo& info = all[number];
    return ingot_device_info{
        lasting(info.name), lasting(info.description), info.memory_bytes, info.available, {}};
  });
}

ingot_status ingot_find_device(ingot_device* out, const char* name) {
  return give(out, [&] { return Device(not_null(name, "the device's name")); });
}

ingot_status ingot_device_name(const char** out, ingot_device device) {
  return give(out, [&] { return lasting(device_of(device).name()); });
}

ingot_status ingot_default_device(ingot_device* out) { return give(out, default_device); }

ingot_status ingot_set_default_device(ingot_device device) {
  return guarded([&] { set_default_device(device_of(not_null(device, "the device"))); });
}

ingot_status ingot_synchronize(ingot_device device) {
  return guarded([&] { synchronize(device_of(device)); });
}

ingot_status ingot_native_handles(void** context, void** queue, ingot_device device) {
  return guarded([&] {
    const NativeHandles handles = native_handles(device_of(device));
    not_null(context, "the context's pointer");
    *not_null(queue, "the queue's pointer") = handles.queue;
    *context = handles.context;
  });
}

ingot_status ingot_share_device(ingot_device* out, ingot_device hardware, void* context,
                                void* queue) {
  return give(out, [&] { return share_device(device_of(hardware), {context, queue}); });
}

ingot_status ingot_threads(int* out) { return give(out, threads); }

ingot_status ingot_set_threads(int count) {
  return guarded([&] { set_threads(count); });
}

ingot_status ingot_set_compile_mode(const char* mode) {
  return guarded([&] {
    set_compile_mode(
        runtime::compile_mode_named("set_compile_mode: the mode", not_null(mode, "the mode")));
  });
}

void ingot_set_fast_math(bool enabled) { dsl::is_fast_math = enabled; }

ingot_status ingot_set_parallel_for(ingot_parallel_for parallel_for, void* user) {
  using Task = std::function<void(int)>;
  const auto adapted = [=](int count, const Task& task) {
    parallel_for(
        user, count, [](void* data, int k) { (*static_cast<Task*>(data))(k); },
        const_cast<Task*>(&task));
  };
  return guarded(
      [&] { set_parallel_for(parallel_for != nullptr ? ParallelFor(adapted) : nullptr); });
}

ingot_status ingot_set_cache_dir(const char* folder) {
  return guarded([&] { set_cache_dir(path_or_off(folder)); });
}

ingot_status ingot_set_cache_limit(size_t bytes) {
  return guarded([&] { set_cache_limit(bytes); });
}

ingot_status ingot_set_dump_dir(const char* folder) {
  return guarded([&] { set_dump_dir(path_or_off(folder)); });
}

ingot_status ingot_set_trace_file(const char* path) {
  return guarded([&] { set_trace_file(path_or_off(path)); });
}

ingot_status ingot_set_log_callback(void (*callback)(void* user, int32_t level,
                                                     const char* message),
                                    void* user) {
  return guarded([&] {
    if (callback == nullptr) return set_log_callback(nullptr);
    set_log_callback([=](LogLevel level, std::string_view message) {
      callback(user, static_cast<int32_t>(level), std::string(message).c_str());
    });
  });
}
