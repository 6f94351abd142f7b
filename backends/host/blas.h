// The system's BLAS and LAPACK, through their Fortran names, found when they are first needed.
#pragma once

#include <complex>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace ingot::host {

bool has_blas();

/// Keeps OpenBLAS on this thread. Ingot divides the work among its own, so the two
/// pools never compete, and results do not depend on how many threads there are. It waits while
/// as many threads are inside as OpenBLAS was built for.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

 private:
  int own_threads_before_ = 1;
};

/// Throws a `DeviceError` that says what to install.
void* find_routine(const std::string& name);

/// A routine for elements of type `T`. Some have another name for complex numbers.
template <class T>
class Fortran {
 public:
  static constexpr bool is_real = std::is_floating_point_v<T>;

  explicit Fortran(std::string_view name, std::string_view complex_name = {})
      : address_(find_routine((is_real ? "sd"[sizeof(T) / 8] : "cz"[sizeof(T) / 16]) +
                              std::string(is_real || complex_name.empty() ? name : complex_name))) {
  }

  /// Everything goes by address, and the length of each letter follows the rest.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    static_assert((!std::is_same_v<Arguments, std::int64_t> && ...), "integers have 32 bits");
    std::apply([&](auto... all) { reinterpret_cast<void (*)(decltype(all)...)>(address_)(all...); },
               std::tuple_cat(std::tuple(address_of(arguments)...), length_of(arguments)...));
  }

 private:
  static auto address_of(auto& value) {
    if constexpr (std::is_pointer_v<std::remove_reference_t<decltype(value)>>) {
      return value;
    } else {
      return &value;
    }
  }
  static std::tuple<std::size_t> length_of(char /*letter*/) { return 1; }
  static std::tuple<> length_of(const auto& /*other*/) { return {}; }

  void* address_;
};

}  // namespace ingot::host
