#include "backends/reference/interpreter.h"

#include <array>
#include <cmath>

#include "backends/reference/library.h"
#include "backends/reference/routine.h"
#include "backends/reference/scalar.h"
#include "jit/support/fail.h"
#include "jit/target/subplan.h"

namespace ingot::reference {
namespace {

using jit::GraphNode;
using jit::Op;
using jit::Size;

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

std::int64_t load_index(DType type, const std::byte* from) {
  return type == int32 ? load<std::int32_t>(from) : load<std::int64_t>(from);
}

/// Copies each element from where `source(coordinates, position)` says.
template <class Source>
void fill(const Tensor& out, Source source) {
  for_each_element(out.shape, [&](const Coordinates& where, std::int64_t position) {
    std::memcpy(out.at(position), source(where, position), itemsize(out.type));
  });
}

/// An element of an input, or of the memory that an assignment writes.
std::byte* element_of(const GraphNode& node, const runtime::Arguments& arguments,
                      const Coordinates& where) {
  std::int64_t offset = node.memory().offset.value();
  for (int axis = 0; axis < node.rank(); ++axis)
    offset += where[axis] * node.memory().strides[axis].value();
  return (arguments.inputs[node.memory().slot] + offset * static_cast<int>(itemsize(node.type)))
      .address();
}

void map(const GraphNode& node, const std::vector<Tensor>& operands, const Tensor& out) {
  for_each_element(out.shape, [&](const Coordinates& where, std::int64_t position) {
    std::array<const std::byte*, 3> elements = {};
    for (std::size_t k = 0; k < operands.size(); ++k) elements[k] = operands[k].at(where);
    apply(node.op, operands.back().type, node.type, {elements.data(), operands.size()},
          out.at(position));
  });
}

/// Where a view, a gather or a scatter at these coordinates meets its source.
Coordinates viewed(const GraphNode& node, std::span<const Tensor> indices,
                   const Coordinates& where) {
  const jit::ViewOf<Size>& view = node.view();
  Coordinates source = jit::values_of(view.starts);
  for (std::size_t k = 0; k < where.size(); ++k) {
    if (view.steps[k] != 0) source[view.axes[k]] += view.steps[k].value() * where[k];
  }
  for (std::size_t k = 0; k < indices.size(); ++k) {
    source[view.indexed_axes[k]] += load_index(indices[k].type, indices[k].at(where));
  }
  return source;
}

void copy(const Tensor& x, const Tensor& out) {
  fill(out, [&](const Coordinates&, std::int64_t position) { return x.at(position); });
}

void concat(int axis, const std::vector<Tensor>& operands, const Tensor& out) {
  fill(out, [&](Coordinates where, std::int64_t /*position*/) {
    std::size_t k = 0;
    while (where[axis] >= operands[k].shape[axis]) where[axis] -= operands[k++].shape[axis];
    return operands[k].at(where);
  });
}

/// The combination of the elements taken so far.
class Accumulator {
 public:
  Accumulator(const GraphNode& node, DType type)
      : op_(node.op),
        type_(type),
        scans_(node.kind == jit::NodeKind::scan),
        sum_(scans_ ? -0.0 : 0.0) {}

  void take(const std::byte* element) {
    if (op_ == Op::add && type_ == float32) {
      store(value_, static_cast<float>(sum_ += load<float>(element)));
    } else if (op_ == Op::add && type_ == float64) {
      store(value_, static_cast<double>(sum_ += load<double>(element)));
    } else if (count_ == 0 || (finds() && is_better(element))) {
      std::memcpy(value_, element, itemsize(type_));
      found_ = count_;
    } else if (is_tied_extreme(element)) {
      std::byte is_negative{};
      apply(Op::signbit, type_, bool_, std::array{element}, &is_negative);
      if ((is_negative != std::byte{0}) == (op_ == Op::minimum))
        std::memcpy(value_, element, itemsize(type_));
    } else if (!finds()) {
      apply(op_, type_, type_, std::array<const std::byte*, 2>{value_, element}, value_);
    }
    ++count_;
  }

  [[nodiscard]] const void* result() const {
    return finds() ? static_cast<const void*>(&found_) : value_;
  }

 private:
  [[nodiscard]] bool finds() const { return op_ == Op::argmin || op_ == Op::argmax; }

  [[nodiscard]] bool holds(Op comparison, const std::byte* a, const std::byte* b) const {
    std::byte truth{};
    apply(comparison, type_, bool_, std::array{a, b}, &truth);
    return truth != std::byte{0};
  }

  /// Then a reduction puts -0 below 0.
  bool is_tied_extreme(const std::byte* element) const {
    return !scans_ && (op_ == Op::minimum || op_ == Op::maximum) &&
           holds(Op::equal, element, value_);
  }

  bool is_better(const std::byte* element) const {
    const auto is_nan = [&](const std::byte* x) { return holds(Op::not_equal, x, x); };
    if (is_nan(value_)) return false;
    return is_nan(element) || holds(op_ == Op::argmin ? Op::less : Op::greater, element, value_);
  }

  Op op_;
  DType type_;
  bool scans_;
  long double sum_;
  std::byte value_[8] = {};
  std::int64_t count_ = 0;
  std::int64_t found_ = 0;
};

void reduce(const GraphNode& node, const Tensor& x, const Tensor& out) {
  Coordinates reduced(x.shape.size(), 1);
  for (const std::int64_t axis : node.reduced_axes()) reduced[axis] = x.shape[axis];
  for_each_element(out.shape, [&](Coordinates where, std::int64_t position) {
    Accumulator total(node, x.type);
    for_each_element(reduced, [&](const Coordinates& within, std::int64_t /*position*/) {
      for (const std::int64_t axis : node.reduced_axes()) where[axis] = within[axis];
      total.take(x.at(where));
    });
    std::memcpy(out.at(position), total.result(), itemsize(out.type));
  });
}

void scan(const GraphNode& node, const Tensor& x, const Tensor& out) {
  const int axis = node.axis();
  Coordinates lines = x.shape;
  lines[axis] = 1;
  for_each_element(lines, [&](Coordinates where, std::int64_t /*position*/) {
    Accumulator total(node, x.type);
    for (; where[axis] < x.shape[axis]; ++where[axis]) {
      total.take(x.at(where));
      std::memcpy(out.at(where), total.result(), itemsize(out.type));
    }
  });
}

/// What `op` gives for no elements.
void store_identity(Op op, DType type, std::byte* to) {
  const double limit = op == Op::minimum ? HUGE_VAL : type == bool_ ? 0 : -HUGE_VAL;
  const double value = op == Op::add ? 0 : op == Op::multiply ? 1 : limit;
  apply(Op::astype, float64, type, std::array{reinterpret_cast<const std::byte*>(&value)}, to);
}

void segment(const GraphNode& node, const std::vector<Tensor>& operands, const Tensor& out) {
  const Tensor& x = operands[0];
  const int axis = node.axis();
  for_each_element(out.shape, [&](Coordinates where, std::int64_t position) {
    const auto bound = [&](const Tensor& all) {
      return static_cast<std::int64_t>(
          std::min<std::uint64_t>(load_index(all.type, all.at(where)), x.shape[axis]));
    };
    const std::int64_t begin = bound(operands[1]);
    const std::int64_t end = bound(operands[2]);
    if (begin >= end) return store_identity(node.op, node.type, out.at(position));
    Accumulator total(node, x.type);
    for (where[axis] = begin; where[axis] < end; ++where[axis]) total.take(x.at(where));
    std::memcpy(out.at(position), total.result(), itemsize(out.type));
  });
}

void check(const GraphNode& node, const Tensor& indices, const Tensor& out) {
  const std::int64_t extent = node.as<jit::CheckOf<Size>>().extent.value();
  const int axis = node.as<jit::CheckOf<Size>>().axis;
  for (std::int64_t position = 0; position < node.size(); ++position) {
    const std::int64_t index = load_index(indices.type, indices.at(position));
    if (index < -extent || index >= extent) {
      fail<IndexError>("index {} is out of range for axis {}, of extent {}, in {}", index, axis,
                       extent, to_string(node.as<jit::CheckOf<Size>>().indexer));
    }
    const std::int64_t from_start = index < 0 ? index + extent : index;
    std::memcpy(out.at(position), &from_start, itemsize(out.type));
  }
}

void scatter(const GraphNode& node, std::span<const Tensor> operands, const Tensor& out) {
  copy(operands[0], out);
  const Tensor& value = operands[1];
  for_each_element(value.shape, [&](const Coordinates& where, std::int64_t position) {
    std::byte* const target = out.at(viewed(node, operands.subspan(2), where));
    const std::byte* const terms[] = {value.at(position), target};
    apply(node.op, node.type, node.type, {terms, node.op == Op::positive ? 1U : 2U}, target);
  });
}

void run_subplan(const GraphNode& node, const std::vector<Tensor>& operands, const Tensor& out) {
  std::vector<jit::Subplan::Memory> buffers;
  buffers.reserve(operands.size() + 1);
  for (const Tensor& operand : operands) buffers.push_back({operand.at(0), 0});
  buffers.push_back({out.at(0), 0});
  node.subplan()->run(buffers, true);
}

}  // namespace

void evaluate(const GraphNode& node, const std::vector<Tensor>& operands,
              const runtime::Arguments& arguments, const Tensor& out) {
  std::int64_t count = 0;
  switch (node.kind) {
    case jit::NodeKind::input:
      return fill(out, [&](const Coordinates& where, std::int64_t) {
        return element_of(node, arguments, where);
      });
    case jit::NodeKind::scalar:
      return fill(out, [&](auto&&...) {
        return &arguments.scalars[node.as<jit::ScalarAttributes>().value];
      });
    case jit::NodeKind::iota:
      return fill(out,
                  [&](const Coordinates&, std::int64_t position) { return &(count = position); });
    case jit::NodeKind::map: return map(node, operands, out);
    case jit::NodeKind::call:
    case jit::NodeKind::sweep: return run_routine(node, operands, out);
    case jit::NodeKind::view:
    case jit::NodeKind::gather:
      return fill(out, [&](const Coordinates& where, std::int64_t) {
        return operands[0].at(viewed(node, std::span(operands).subspan(1), where));
      });
    case jit::NodeKind::assign:
    case jit::NodeKind::reshape:
    case jit::NodeKind::copy: return copy(operands[0], out);
    case jit::NodeKind::library:
      return node.subplan() != nullptr ? run_subplan(node, operands, out)
                                       : run_library(node, operands, out);
    case jit::NodeKind::concat: return concat(node.axis(), operands, out);
    case jit::NodeKind::reduce: return reduce(node, operands[0], out);
    case jit::NodeKind::scan: return scan(node, operands[0], out);
    case jit::NodeKind::segment: return segment(node, operands, out);
    case jit::NodeKind::check: return check(node, operands[0], out);
    case jit::NodeKind::scatter: return scatter(node, operands, out);
    case jit::NodeKind::destination:
    case jit::NodeKind::contraction:
    case jit::NodeKind::identity: ensure(false, "only nodes that the caller can record");
  }
}

void write_back(const GraphNode& assignment, const Tensor& value,
                const runtime::Arguments& arguments) {
  for_each_element(value.shape, [&](const Coordinates& where, std::int64_t position) {
    std::memcpy(element_of(assignment, arguments, where), value.at(position), itemsize(value.type));
  });
}

}  // namespace ingot::reference
