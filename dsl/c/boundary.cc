#include "dsl/c/boundary.h"

#include "dsl/core/node.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"

namespace ingot::c {
namespace {

// Compiled programs hold these numbers, so none may change.
static_assert(INGOT_MAX_RANK == max_rank);
static_assert(sizeof(ingot_status) == 4 && sizeof(ingot_memory) == 64 &&
              sizeof(ingot_value) == 32 && sizeof(ingot_index) == 40 &&
              sizeof(ingot_device_info) == 96 && sizeof(ingot_memory_totals) == 64 &&
              sizeof(ingot_spec) == 72 && sizeof(ingot_run_limits) == 64 &&
              sizeof(ingot_run_usage) == 64);

/// Whether each has the number of its place, as C's constants do.
constexpr bool count_up(auto... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}
static_assert(count_up(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16,
                       bfloat16, float32, float64, complex64, complex128));
static_assert(count_up(detail::AccessMode::read, detail::AccessMode::read_write,
                       detail::AccessMode::write, detail::AccessMode::scratch));
static_assert(count_up(LogLevel::info, LogLevel::warning));

thread_local std::string message;
constinit thread_local SourceSpan span;

ingot_status keep(const char* text, ingot_status status) noexcept {
  try {
    message = text;
  } catch (const std::bad_alloc&) {
    message = "out of memory";  // It is short enough to need none.
  }
  return status;
}

}  // namespace

#define INGOT_FAILURES(ROW)           \
  ROW(ArgumentError, ARGUMENT)        \
  ROW(TypeError, TYPE)                \
  ROW(ShapeError, SHAPE)              \
  ROW(IndexError, INDEX)              \
  ROW(DeviceError, DEVICE)            \
  ROW(MemoryError, MEMORY)            \
  ROW(FileError, FILE)                \
  ROW(LinAlgError, LINALG)            \
  ROW(MemoryLimitError, MEMORY_LIMIT) \
  ROW(WorkLimitError, WORK_LIMIT)     \
  ROW(StoppedError, STOPPED)          \
  ROW(CheckError, CHECK)

ingot_status failure() noexcept {
  span = {};
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return keep("out of memory", INGOT_ERROR_MEMORY);
  } catch (const std::exception& error) {
    if (const auto* own = dynamic_cast<const Error*>(&error)) span = own->span();
#define INGOT_ROW(Class, name) \
  if (dynamic_cast<const Class*>(&error) != nullptr) return keep(error.what(), INGOT_ERROR_##name);
    INGOT_FAILURES(INGOT_ROW)
#undef INGOT_ROW
    return keep(error.what(), INGOT_ERROR_INTERNAL);
  } catch (...) {
    return keep("a callback threw something that is not a std::exception", INGOT_ERROR_INTERNAL);
  }
}

void check(ingot_status status) {
  if (status == INGOT_OK) return;
  const std::string text = "the callback failed; the last error was: " + message;
#define INGOT_ROW(Class, name) \
  if (status == INGOT_ERROR_##name) throw Class(text);
  INGOT_FAILURES(INGOT_ROW)
#undef INGOT_ROW
  throw InternalError(text);
}

Array array_of(ingot_array handle) {
  return dsl::wrap(dsl::NodeRef(*reinterpret_cast<dsl::Node*>(not_null(handle, "an array"))));
}

ingot_array handle_of(Array array) noexcept {
  return reinterpret_cast<ingot_array>(detail::Access::unwrap(std::move(array)).detach());
}

Array taken_over(ingot_array handle) noexcept {
  return dsl::wrap(dsl::NodeRef::adopt(reinterpret_cast<dsl::Node*>(handle)));
}

std::optional<Device> chosen_device(ingot_device handle) {
  if (handle == nullptr) return std::nullopt;
  return reinterpret_cast<runtime::Device*>(handle)->handle();
}

Device device_of(ingot_device handle) {
  return dsl::device_or_default(chosen_device(handle)).handle();
}

ingot_device handle_of(Device device) noexcept {
  return reinterpret_cast<ingot_device>(&runtime::Device::of(device));
}

DType type_of(std::int64_t dtype) {
  if (dtype < 0 || dtype > INGOT_COMPLEX128) fail<TypeError>("{} is not a dtype", dtype);
  return static_cast<DType>(dtype);
}

Shape shape_of(int ndim, const std::int64_t* extents) {
  if (ndim < 0 || ndim > max_rank)
    fail<ShapeError>("an array has 0 to {} axes, not {}", max_rank, ndim);
  return list_of(extents, ndim, "the shape");
}

std::optional<Scalar> number_in(const ingot_value& value) {
  switch (value.kind) {
    case INGOT_VALUE_BOOL: return value.as.integer != 0;
    case INGOT_VALUE_INT: return value.as.integer;
    case INGOT_VALUE_UINT: return value.as.unsigned_integer;
    case INGOT_VALUE_FLOAT: return value.as.number[0];
    case INGOT_VALUE_COMPLEX: return std::complex(value.as.number[0], value.as.number[1]);
    default: return std::nullopt;
  }
}

}  // namespace ingot::c

const char* ingot_last_error() { return ingot::c::message.c_str(); }

ingot_source_span ingot_last_error_span() {
  const auto [line, column, length] = ingot::c::span;
  return {line, column, length};
}

int32_t ingot_interface_version() { return INGOT_INTERFACE_VERSION; }

const char* ingot_version() { return ingot::version(); }
