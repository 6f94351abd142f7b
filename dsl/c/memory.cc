// Accounting, borrowing, pointer access and DLPack.
#include "dsl/c/boundary.h"
#include "dsl/memory/foreign.h"
#include "dsl/memory/untyped_access.h"

using namespace ingot;
using namespace ingot::c;

struct ingot_access_s {
  template <class Given>
  ingot_access_s(Given& x, detail::AccessMode mode, const AccessOptions& options)
      : dtype(x.dtype()), mode(mode), access(x, mode, options) {}

  DType dtype;
  detail::AccessMode mode;
  dsl::UntypedAccess access;
  Shape shape = access.shape();
  Strides strides = access.strides();
};

namespace {

RawMemory raw(const ingot_memory* memory) {
  understood(memory, "the memory");
  return {memory->data, type_of(memory->dtype), memory->byte_offset, memory->read_only};
}

Layout layout_of(const ingot_memory& memory) {
  return memory.strides != nullptr ? Layout(shape_of(memory.ndim, memory.strides)) : Layout();
}

}  // namespace

ingot_status ingot_memory_usage(ingot_memory_totals* out, ingot_device device) {
  return give(out, [&] {
    const MemoryReport report = memory_report(device_of(device));
    return ingot_memory_totals{report.live_bytes, report.cached_bytes, report.peak_bytes, {}};
  });
}

ingot_status ingot_trim(ingot_device device) {
  return guarded([&] { trim(device_of(device)); });
}

ingot_status ingot_set_memory_limit(size_t bytes, ingot_device device) {
  return guarded([&] {
    set_memory_limit(bytes == SIZE_MAX ? std::nullopt : std::optional(bytes), device_of(device));
  });
}

ingot_status ingot_set_allocator(void* (*allocate)(void* user, size_t bytes),
                                 void (*release)(void* user, void* memory, size_t bytes),
                                 void* user, ingot_device device) {
  return guarded([&] {
    if (allocate == nullptr && release == nullptr)
      return set_allocator(std::nullopt, device_of(device));
    not_null(allocate, "allocate");
    not_null(release, "release");
    set_allocator(Allocator{[=](size_t bytes) { return allocate(user, bytes); },
                            [=](void* memory, size_t bytes) { release(user, memory, bytes); }},
                  device_of(device));
  });
}

ingot_status ingot_borrow(ingot_array* out, const ingot_memory* memory, ingot_device device) {
  return give(out, [&] {
    const RawMemory given = raw(memory);
    return borrow(given, shape_of(memory->ndim, memory->shape), layout_of(*memory),
                  {.device = chosen_device(device)});
  });
}

ingot_status ingot_adopt(ingot_array* out, const ingot_memory* memory, ingot_device device,
                         void (*deleter)(void* user), void* user) {
  return give(out, [&] {
    const RawMemory given = raw(memory);
    not_null(deleter, "the deleter");
    return adopt(given, shape_of(memory->ndim, memory->shape), [=] { deleter(user); },
                 layout_of(*memory), {chosen_device(device)});
  });
}

ingot_status ingot_make_private(ingot_array array) {
  return guarded([&] { array_of(array).make_private(); });
}

ingot_status ingot_eval_into(const ingot_array* destinations, const ingot_array* values,
                             size_t count) {
  return guarded([&] {
    list_of(values, count, "the list of values");
    std::vector<Assignment> assignments;
    for (auto* const destination : list_of(destinations, count, "the list of destinations"))
      assignments.push_back({array_of(destination), array_of(*values++)});
    eval_into(std::move(assignments));
  });
}

ingot_status ingot_access_begin(ingot_access* out, ingot_array* array, int32_t mode,
                                ingot_device device) {
  return give(out, [&] {
    not_null(*not_null(array, "the array's pointer"), "the array");
    if (mode < INGOT_ACCESS_READ || mode > INGOT_ACCESS_SCRATCH)
      fail<ArgumentError>("{} is not a mode of access", mode);
    const auto how = static_cast<detail::AccessMode>(mode);
    const AccessOptions options = {.device = chosen_device(device)};
    if (mode == INGOT_ACCESS_READ || mode == INGOT_ACCESS_SCRATCH) {
      const Array x = array_of(*array);
      return new ingot_access_s(x, how, options);
    }
    // A second reference would make it copy. The handle goes back whether or not this throws.
    struct Lent {
      ingot_array& home;
      Array x = taken_over(home);
      ~Lent() { home = handle_of(std::move(x)); }
    } lent = {*array};
    return new ingot_access_s(lent.x, how, options);
  });
}

ingot_status ingot_access_memory(ingot_memory* out, ingot_access access) {
  return give(out, [&] {
    const auto [data, offset] = dsl::folded(not_null(access, "the access")->access);
    return ingot_memory{data,
                        static_cast<std::size_t>(offset),
                        static_cast<ingot_dtype>(access->dtype),
                        access->shape.size(),
                        access->shape.begin(),
                        access->strides.begin(),
                        access->mode == detail::AccessMode::read,
                        {}};
  });
}

ingot_status ingot_access_end(ingot_access access) {
  return guarded([&] { delete not_null(access, "the access"); });
}

ingot_status ingot_to_dlpack(DLManagedTensorVersioned** out, ingot_array array) {
  return give(out, [&] { return to_dlpack(array_of(array)); });
}

ingot_status ingot_from_dlpack(ingot_array* out, DLManagedTensorVersioned* tensor,
                               ingot_device device) {
  return give(out, [&] { return from_dlpack(tensor, chosen_device(device)); });
}
