// What the families of procedures have in common.
#pragma once

#include <array>
#include <complex>
#include <functional>

#include "jit/target/library.h"

namespace ingot::host {

/// One run of a call.
struct Problems {
  const jit::LibraryCall& call;
  /// The operands' buffers, and then the result's.
  std::array<void*, 3> buffers;
  int threads;

  [[nodiscard]] int core() const { return core_rank(call.procedure); }
  [[nodiscard]] std::int64_t count() const { return call.operands[0].problems(core()); }

  template <class T>
  [[nodiscard]] const T* operand(int k, std::int64_t problem) const {
    return static_cast<const T*>(buffers[k]) + call.operands[k].offset_of(problem, core());
  }
  /// All of it, one problem after another.
  template <class T>
  [[nodiscard]] T* result() const {
    return static_cast<T*>(buffers[call.operands.size()]) + call.result.offset;
  }
};

using Body = std::function<void(const Problems&)>;

// Each does what it can ahead of the runs, and throws if its library is missing.
Body multiplication(const jit::LibraryCall& call);
Body sorting(const jit::LibraryCall& call);
Body fourier_transform(const jit::LibraryCall& call);
Body factorisation(const jit::LibraryCall& call);

/// Calls `visitor(T{})` for float32, float64 or a complex type.
template <class Visitor>
Body for_inexact_type(DType type, Visitor visitor) {
  if (type == float32) return visitor(float{});
  if (type == float64) return visitor(double{});
  return type == complex64 ? visitor(std::complex<float>{}) : visitor(std::complex<double>{});
}

}  // namespace ingot::host
