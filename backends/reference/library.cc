#include "backends/reference/library.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <numbers>
#include <numeric>

#include "backends/host/procedures.h"
#include "jit/support/types.h"

namespace ingot::reference {
namespace {

using jit::Procedure;
using Number = std::complex<long double>;

Number read(const Tensor& x, std::int64_t position) {
  return jit::visit_type(x.type, [&]<class T>(T value) {
    std::memcpy(&value, x.at(position), sizeof value);
    return Number(value);
  });
}

void write(const Tensor& x, std::int64_t position, Number value) {
  const long double parts[] = {value.real(), value.imag()};
  for (int k = 0; k < jit::parts_of(x.type); ++k) {
    if (jit::part_type(x.type) == float32) {
      reinterpret_cast<float*>(x.at(position))[k] = static_cast<float>(parts[k]);
    } else {
      reinterpret_cast<double*>(x.at(position))[k] = static_cast<double>(parts[k]);
    }
  }
}

void multiply(const Tensor& a, const Tensor& b, const Tensor& out) {
  const std::int64_t terms = a.shape.back();
  const std::int64_t columns = out.shape.back();
  const std::int64_t matrix = out.shape.end()[-2] * columns;
  for (std::int64_t position = 0; position < jit::element_count(out.shape); ++position) {
    Number total = 0;
    std::uint64_t whole = 0;
    for (std::int64_t k = 0; k < terms; ++k) {
      const Number x = read(a, position / columns * terms + k);
      const Number y = read(b, (position / matrix * terms + k) * columns + position % columns);
      if (jit::kind_of(out.type) < jit::Kind::floating) {
        whole += static_cast<std::uint64_t>(static_cast<__int128>(x.real())) *
                 static_cast<std::uint64_t>(static_cast<__int128>(y.real()));
      } else {
        total += jit::is_complex(out.type) ? x * y : x.real() * y.real();
      }
    }
    if (out.type == bool_) whole = whole != 0;
    jit::kind_of(out.type) < jit::Kind::floating
        ? void(std::memcpy(out.at(position), &whole, itemsize(out.type)))
        : write(out, position, total);
  }
}

void sort(const jit::GraphNode& node, const Tensor& x, const Tensor& out) {
  const std::int64_t length = x.shape.back();
  const std::int64_t kept = out.shape.back();
  std::vector<std::int64_t> order(length);
  for (std::int64_t row = 0; row < node.size().value() / kept; ++row) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::int64_t first, std::int64_t second) {
      if (node.as<jit::LibraryAttributes>().option) std::swap(first, second);
      const long double a = read(x, row * length + first).real();
      const long double b = read(x, row * length + second).real();
      return a < b || (std::isnan(b) && !std::isnan(a));
    });
    for (std::int64_t k = 0; k < kept; ++k) {
      const void* const value = x.at(row * length + order[k]);
      std::memcpy(out.at(row * kept + k), node.procedure() == Procedure::sort ? value : &order[k],
                  itemsize(out.type));
    }
  }
}

void transform(Procedure procedure, const Tensor& x, const Tensor& out) {
  const std::int64_t given = x.shape.back();
  const std::int64_t count = out.shape.back();
  const std::int64_t length = procedure == Procedure::irfft ? count : given;
  const int sign = procedure == Procedure::fft || procedure == Procedure::rfft ? -1 : 1;
  std::vector<Number> roots(length);
  for (std::int64_t k = 0; k < length; ++k)
    roots[k] = std::polar(1.0L, 2 * sign * std::numbers::pi_v<long double> * k / length);
  for (std::int64_t position = 0; position < jit::element_count(out.shape); ++position) {
    const std::int64_t first = position / count * given;
    Number total = 0;
    for (std::int64_t k = 0; k < length; ++k) {
      const Number element = k < given ? read(x, first + k) : conj(read(x, first + length - k));
      total += element * roots[position % count * k % length];
    }
    write(out, position, total);
  }
}

void call_lapack(const jit::GraphNode& node, std::span<const Tensor> operands, const Tensor& out) {
  std::vector<runtime::BufferArgument> buffers;
  const auto window = [&](const Tensor& x) {
    buffers.push_back({x.at(0), 0});
    const Strides strides = jit::row_major_strides(x.shape);
    return jit::Window{x.type, x.shape, {strides.begin(), strides.end()}};
  };
  jit::LibraryCall call = {node.procedure(), node.as<jit::LibraryAttributes>().option, {}, {}};
  for (const Tensor& operand : operands) call.operands.push_back(window(operand));
  call.result = window(out);
  host::bind(call)->launch({buffers, {}, 1, 0});
}

}  // namespace

void run_library(const jit::GraphNode& node, std::span<const Tensor> operands, const Tensor& out) {
  if (node.procedure() == Procedure::matmul) return multiply(operands[0], operands[1], out);
  if (is_sorting(node.procedure())) return sort(node, operands[0], out);
  if (is_fourier(node.procedure())) return transform(node.procedure(), operands[0], out);
  call_lapack(node, operands, out);
}

}  // namespace ingot::reference
