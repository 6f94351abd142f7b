// Between C's handles and statuses, and C++'s values and exceptions.
#pragma once

#include <ingot/ingot.h>
#include <ingot/ingot_c.h>

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "jit/support/fail.h"

namespace ingot::c {

/// In a handler: keeps the exception's message, and gives its status.
ingot_status failure() noexcept;
/// The reverse, for a callback's status.
void check(ingot_status status);

template <class Work>
ingot_status guarded(Work work) noexcept {
  try {
    work();
    return INGOT_OK;
  } catch (...) {
    return failure();
  }
}

template <class T>
T* not_null(T* pointer, const char* what) {
  if (pointer == nullptr) fail<ArgumentError>("{} is null", what);
  return pointer;
}

template <class T>
std::span<T> list_of(T* items, std::size_t count, const char* what) {
  return {count > 0 ? not_null(items, what) : items, count};
}

/// Refuses what only a later version of the interface could mean.
template <class Struct>
const Struct& understood(const Struct* given, const char* what) {
  if (std::ranges::any_of(not_null(given, what)->reserved, std::identity()))
    fail<ArgumentError>("{} has reserved words that are not 0", what);
  return *given;
}

/// An array's handle is its node, and holds one reference.
Array array_of(ingot_array handle);
ingot_array handle_of(Array array) noexcept;
/// Takes over the handle's reference.
Array taken_over(ingot_array handle) noexcept;

std::optional<Device> chosen_device(ingot_device handle);
Device device_of(ingot_device handle);
ingot_device handle_of(Device device) noexcept;

DType type_of(std::int64_t dtype);
Shape shape_of(int ndim, const std::int64_t* extents);
/// Nothing unless it is a number.
std::optional<Scalar> number_in(const ingot_value& value);

template <class T, class Make>
ingot_status give(T* out, Make make) noexcept {
  return guarded([&] {
    not_null(out, "the result's pointer");
    if constexpr (std::is_convertible_v<decltype(make()), T>) {
      *out = make();
    } else {
      *out = handle_of(make());
    }
  });
}

template <class Make>
ingot_status give_all(ingot_array* out, std::size_t count, Make make) noexcept {
  return guarded([&] {
    list_of(out, count, "the results' pointer");
    std::vector<Array> results = make();
    if (results.size() != count)
      fail<ArgumentError>("there are {} results, but out_count is {}", results.size(), count);
    for (Array& result : results) *out++ = handle_of(std::move(result));
  });
}

}  // namespace ingot::c
