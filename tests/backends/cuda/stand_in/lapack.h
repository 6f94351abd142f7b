// Factorisations of matrices on the pretended GPU, by the system's LAPACK.
#pragma once

#include <algorithm>
#include <complex>
#include <stdexcept>
#include <string>

#include "tests/backends/cuda/stand_in/application.h"

namespace stand_in {

template <class T>
using Real = decltype(std::abs(T{}));
template <class T>
constexpr bool is_real = std::is_floating_point_v<T>;

/// A documented demand of a routine.
inline void demand(bool is_met) {
  if (!is_met) throw std::invalid_argument("a demand is not met");
}

/// The status of a routine: `invalid` if it breaks a demand.
int status_of(int invalid, auto routine) {
  try {
    routine();
    return 0;
  } catch (const std::invalid_argument&) {
    return invalid;
  }
}

/// The host's copy of an array on the device.
template <class T>
class Mirror : public std::vector<T> {
 public:
  Mirror(void* stream, const T* device, std::size_t count)
      : std::vector<T>(count), stream_(stream), device_(device) {
    demand(are_aligned(sizeof(T), device) && transfer<T>(*this, device, stream, false));
  }

  void put_back() { demand(transfer<T>(*this, device_, stream_, true)); }

 private:
  void* stream_;
  const T* device_;
};

/// Column-major.
template <class T>
Mirror<T> matrix(void* stream, const T* device, int rows, int columns, int leading) {
  demand(rows > 0 && columns > 0 && leading >= rows);
  return {stream, device, std::size_t{1} * leading * (columns - 1) + rows};
}

template <class T>
void put(void* stream, T* device, std::vector<T> values) {
  demand(transfer(values, device, stream, true));
}

/// Gives `info`. The lengths of any letters follow it.
template <class T, class... Arguments>
int lapack(const std::string& name, Arguments&&... arguments) {
  const auto address_of = [](auto& value) -> const void* {
    if constexpr (requires { value.data(); }) {
      return value.data();
    } else {
      return &value;
    }
  };
  const char letter = is_real<T> ? "sd"[sizeof(T) / 8] : "cz"[sizeof(T) / 16];
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  int info = 0;
  reinterpret_cast<void (*)(decltype(address_of(arguments))..., int*, std::size_t, std::size_t)>(
      dlsym(library, (letter + name + "_").c_str()))(address_of(arguments)..., &info, 1, 1);
  return info;
}

template <class T>
void getrf(void* stream, int m, int n, T* device, int leading, int* pivots, int* info) {
  Mirror<T> a = matrix(stream, device, m, n, leading);
  std::vector<int> rows(std::min(m, n));
  put(stream, info, {lapack<T>("getrf", m, n, a, leading, rows)});
  put(stream, pivots, rows);
  a.put_back();
}

template <class T>
void getrs(void* stream, int turn, int n, int sides, const T* factors, int lda, const int* pivots,
           T* device, int ldb) {
  demand(turn == 0);
  Mirror<T> b = matrix(stream, device, n, sides, ldb);
  lapack<T>("getrs", 'N', n, sides, matrix(stream, factors, n, n, lda), lda,
            Mirror<int>(stream, pivots, n), b, ldb);
  b.put_back();
}

}  // namespace stand_in
