#include "backends/cuda/matrix_kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "jit/kernel/value.h"

namespace ingot::cuda {
namespace {

using jit::Access;
using jit::Builder;
using jit::Code;
using jit::Op;
using jit::Value;
using jit::Values;

constexpr int lanes = 256;

/// As a parameter, so that all shapes share a kernel.
Value times(Value index, std::int64_t stride) {
  return stride == 1 ? index : index * index.builder->general(int64, stride);
}

/// The quotient and the remainder.
std::pair<Value, Value> divided(Value index, std::int64_t extent) {
  const Value divisor = index.builder->general(int64, extent);
  const Value quotient = apply(Op::quotient, index, divisor);
  return {quotient, index - quotient * divisor};
}

/// In a buffer of the numbers' parts.
Value address_in(const jit::Window& window, Value problem, Value row, Value column) {
  Value total = times(row, window.stride(-2)) + times(column, window.stride(-1));
  for (int axis = static_cast<int>(window.shape.size()) - 3; axis >= 0; --axis) {
    Value position = problem;
    if (axis > 0) std::tie(problem, position) = divided(problem, window.shape[axis]);
    total = total + times(position, window.strides[axis]);
  }
  return (total + total.builder->general(int64, window.offset)) * jit::parts_of(window.type);
}

/// The parts of one number.
Values load(int buffer, DType type, Value address) {
  Values parts;
  for (int part = 0; part < jit::parts_of(type); ++part)
    parts.push_back(address.builder->load(buffer, address, part));
  return parts;
}

/// A real number gets an imaginary part if `type` has one.
void store(int buffer, DType type, Value address, Values parts) {
  Builder& builder = *address.builder;
  parts.resize(jit::parts_of(type), like(parts[0], 0));
  for (int part = 0; const Value value : parts) {
    builder.effect(builder.region_of(address), Code::store, buffer,
                   {address, convert(value, jit::part_type(type))}, part++);
  }
}

Value clamped(Value x, std::int64_t limit) {
  return apply(Op::minimum, apply(Op::maximum, x, -limit), limit);
}

/// For an exponent of at most 1022 either way.
Value power_of_two(Value exponent) { return bitcast((exponent + 1023) << 52, float64); }

/// A float64 as a fraction of moderate size, and an exponent.
std::pair<Value, Value> split(Value x) {
  const Value exponent = clamped(((bitcast(x, int64) >> 52) & 0x7ff) - 1023, 1022);
  return {x * power_of_two(-exponent), exponent};
}

Values multiplied(const Values& a, const Values& b) {
  if (a.size() == 1) return {a[0] * b[0]};
  return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
}

}  // namespace

MatrixKernel::MatrixKernel(runtime::KernelDevice& device, std::string summary, std::int64_t items,
                           const std::function<void(Builder&, Value)>& body)
    : groups_(jit::ceil_divide(items, lanes)) {
  Builder builder(lanes, int64);
  const Value begin = builder.group() * lanes;
  const Value end = apply(Op::minimum, begin + lanes, builder.general(int64, items));
  body(builder, builder.counter(builder.open(Code::lane_loop, Builder::root, {begin, end}, 1)));
  jit::BuiltKernel built = builder.finish(device.target().most_parameters);
  built.kernel.summary = std::move(summary);
  verify(built.kernel);
  compiled_ = device.cached(built.kernel);
  arguments_ = std::move(built.arguments);
  buffers_ = std::move(built.buffers);
}

void MatrixKernel::operator()(std::initializer_list<runtime::BufferArgument> buffers,
                              std::initializer_list<std::uint64_t> scalars) const {
  std::vector<runtime::BufferArgument> used;
  used.reserve(buffers_.size());
  for (const int buffer : buffers_) used.push_back(buffers.begin()[buffer]);
  std::vector<std::uint64_t> parameters;
  parameters.reserve(arguments_.size());
  for (const auto [scalar, size] : arguments_)
    parameters.push_back(scalar >= 0 ? scalars.begin()[scalar] : size.value());
  compiled_->launch({used, parameters, groups_, 0});
}

MatrixKernel matrix_copy(runtime::KernelDevice& device, const jit::Window& from,
                         const jit::Window& to, const CopyOptions& options) {
  using Part = CopyOptions::Part;
  const auto body = [&](Builder& builder, Value item) {
    const int source = builder.buffer({jit::part_type(from.type), Access::read});
    const int target = builder.buffer({jit::part_type(to.type), Access::write});
    // Neighbouring lanes write neighbouring elements.
    const bool by_rows = to.stride(-1) == 1;
    const auto [line, inner] = divided(item, to.extent(by_rows ? -1 : -2));
    const auto [problem, outer] = divided(line, to.extent(by_rows ? -2 : -1));
    const Value row = by_rows ? outer : inner;
    const Value column = by_rows ? inner : outer;

    Values x = load(source, from.type, address_in(from, problem, row, column));
    const auto keep_where = [&](Value condition) {
      for (Value& part : x) part = select(condition, part, 0);
    };
    if (options.part != Part::whole)
      keep_where(options.part == Part::lower ? row >= column : row <= column);
    if (options.screens) {
      const Value is_finite = (abs(x.front()) < INFINITY) & (abs(x.back()) < INFINITY);
      const Value place = select(is_finite, builder.general(int64, to.problems(2)), problem);
      store(builder.buffer({int32, Access::write}), int32, place, {builder.integer(int32, 1)});
      keep_where(is_finite);
    }
    if (x.size() == 2 && options.part == Part::lower) x[1] = select(row == column, 0, x[1]);
    if (x.size() == 2 && options.conjugates) x[1] = -x[1];
    store(target, to.type, address_in(to, problem, row, column), x);
  };
  return {device, "a copy of matrices", jit::element_count(to.shape), body};
}

MatrixKernel address_table(runtime::KernelDevice& device, std::int64_t count) {
  const auto body = [](Builder& builder, Value item) {
    const Value address = builder.scalar(int64, 0) + item * builder.scalar(int64, 1);
    store(builder.buffer({int64, Access::write}), int64, item, {address});
  };
  return {device, "the addresses of matrices", count, body};
}

// The product keeps its exponent apart, so that it overflows only if the answer does.
MatrixKernel determinants(runtime::KernelDevice& device, const jit::Window& factors) {
  const DType type = factors.type;
  const std::int64_t side = factors.extent(-1);
  const auto body = [&](Builder& builder, Value problem) {
    const int matrices = builder.buffer({jit::part_type(type), Access::read});
    const int pivots = builder.buffer({int32, Access::read});
    const int statuses = builder.buffer({int32, Access::read});
    const int answers = builder.buffer({jit::part_type(type), Access::write});
    const Value one = builder.number(float64, 1);
    const Value zero = builder.integer(int64, 0);

    const jit::RegionId loop =
        builder.open(Code::loop, builder.region_of(problem), {zero, builder.general(int64, side)},
                     static_cast<double>(side));
    const Value k = builder.counter(loop);
    Value fraction = builder.carry(loop, one);
    Value exponent = builder.carry(loop, zero);
    Values sign = {builder.carry(loop, one)};
    if (jit::is_complex(type)) sign.push_back(builder.carry(loop, like(one, 0)));

    Values x = load(matrices, type, address_in(factors, problem, k, k));
    for (Value& part : x) part = convert(part, float64);
    const Value size = x.size() == 1 ? abs(x[0]) : apply(Op::hypot, x[0], x[1]);
    const Value stays = convert(builder.load(pivots, times(problem, side) + k), int64) == k + 1;
    for (Value& part : x) {
      // A real infinity has a sign.
      part =
          x.size() == 1 ? select(size == size, apply(Op::copysign, one, part), part) : part / size;
      part = select(stays, part, -part);
    }
    const auto [factor, first_shift] = split(size);
    const auto [product, second_shift] = split(fraction * factor);
    const Values turned = multiplied(sign, x);
    fraction = builder.yield(fraction, product);
    exponent = builder.yield(exponent, exponent + first_shift + second_shift);

    const Value is_regular = builder.load(statuses, problem) == 0;
    for (std::size_t part = 0; part < sign.size(); ++part)
      sign[part] = select(is_regular, builder.yield(sign[part], turned[part]), 0);
    fraction = select(is_regular, fraction, 0);
    const Value half = clamped(exponent >> 1, 1022);
    const Value magnitude =
        fraction * power_of_two(half) * power_of_two(clamped(exponent - half, 1022));
    Values value = sign;
    for (Value& part : value) part = part * magnitude;
    const Value logarithm =
        apply(Op::log, fraction) + convert(exponent, float64) * std::numbers::ln2;
    for (int place = 0; const Values& answer : {value, sign, Values{logarithm}})
      store(answers, type, (problem * 3 + place++) * jit::parts_of(type), answer);
  };
  return {device, "determinants from LU factors", factors.problems(2), body};
}

}  // namespace ingot::cuda
