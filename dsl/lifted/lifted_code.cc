#include "dsl/lifted/lifted_code.h"

#include <fmt/format.h>
#include <ingot/elementwise.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "dsl/core/fill.h"
#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"

namespace ingot {

using detail::LiftedCode;
using dsl::Node;
using dsl::node_of;

const LiftedCode& LiftedCode::hold(std::string_view text) {
  return hold(text, [&] { return jit::parse_routine(text); });
}

const LiftedCode& LiftedCode::hold(jit::Routine made) {
  made.weight = jit::weight_of(made.body);
  return hold(to_string(made), [&] { return std::move(made); });
}

const LiftedCode& LiftedCode::hold(std::string_view text,
                                   const std::function<jit::Routine()>& make) {
  // Some unused ones stay, since a function is often made afresh for each call.
  constexpr std::size_t least_kept = 256;
  static auto* const mutex = new runtime::BriefMutex;
  static auto* const known = new std::map<std::string, std::unique_ptr<LiftedCode>, std::less<>>;
  static std::size_t next_sweep = least_kept;
  const std::scoped_lock lock(*mutex);
  auto found = known->find(text);
  if (found == known->end()) {
    if (known->size() >= next_sweep) {
      std::erase_if(*known,
                    [](const auto& each) { return each.second->routine.holders.count == 0; });
      next_sweep = known->size() + std::max(known->size() / 4, least_kept);
    }
    found = known->emplace(text, std::unique_ptr<LiftedCode>(new LiftedCode(make()))).first;
  }
  found->second->routine.retain();
  return *found->second;
}

std::vector<Array> LiftedCode::constant_tables(runtime::Device& device) const {
  std::vector<Array> arrays;
  for (const jit::Routine::Table& table : routine.tables) {
    if (table.values.empty()) continue;
    const std::size_t size = itemsize(table.named.type);
    const auto write = [&](std::span<std::byte> out) {
      for (std::size_t k = 0; k < table.values.size(); ++k)
        std::memcpy(&out[k * size], &table.values[k], size);
    };
    const auto upload = [&] {
      const Array values =
          dsl::filled(table.values.size(), table.named.type, device.handle(), write);
      // The cache knows the table by its address, which must not pass to another.
      return std::shared_ptr<runtime::Placement>(
          new runtime::Placement(*node_of(values).placement()),
          [held = runtime::Ref(routine)](const runtime::Placement* ended) { delete ended; });
    };
    const Shape shape = table.values.size();
    arrays.push_back(dsl::wrap(Node::evaluated(
        device, table.named.type, shape,
        *device.constants().get({reinterpret_cast<std::intptr_t>(&table)}, upload))));
  }
  return arrays;
}

LiftedCode::Arguments LiftedCode::convert(std::span<const Operand> given) const {
  if (given.size() != routine.parameters.size()) {
    std::vector<std::string_view> names(routine.parameters.size());
    std::ranges::transform(routine.parameters, names.begin(),
                           [](const auto& each) { return std::string_view(each.name); });
    fail<ArgumentError>("{}({}): takes {} argument{}, not {}", routine.name, fmt::join(names, ", "),
                        names.size(), names.size() == 1 ? "" : "s", given.size());
  }
  Arguments arguments = {{}, {}, dsl::common_device(routine.name, given)};
  for (std::size_t k = 0; k < given.size(); ++k) {
    const auto& [name, type, rank] = routine.parameters[k];
    const Array* const array = given[k].array();
    if (rank > 0 && (array == nullptr || array->ndim() != rank)) {
      fail<ShapeError>("{}: '{}' is a table of rank {}, but was given {}", routine.name, name, rank,
                       array == nullptr ? "a number" : "shape " + to_string(array->shape()));
    }
    const Array value =
        array != nullptr && type == bool_
            ? astype(*array, bool_)
            : dsl::wrap(dsl::convert(routine.name, given[k], type, arguments.device));
    std::vector<Array>& list = rank > 0 ? arguments.tables : arguments.inputs;
    if (jit::is_complex(type)) {
      list.insert(list.end(), {real(value), imag(value)});
    } else {
      list.push_back(value);
    }
  }
  for (Array& table : constant_tables(arguments.device))
    arguments.tables.push_back(std::move(table));
  return arguments;
}

Shape LiftedCode::shape_of(std::span<const Array> arrays) const {
  std::vector<Node*> nodes(arrays.size());
  std::ranges::transform(arrays, nodes.begin(), [](const Array& x) { return &node_of(x); });
  return dsl::common_shape(routine.name, nodes);
}

std::vector<Array> LiftedCode::outputs(jit::NodeKind kind, const Arguments& arguments,
                                       const Shape& shape, int axis, std::int64_t steps) const {
  std::vector<Node*> operands;
  for (const std::vector<Array>* list : {&arguments.inputs, &arguments.tables}) {
    for (const Array& x : *list) operands.push_back(&node_of(x));
  }
  std::vector<Array> all;
  for (int output = 0; output < routine.outputs; ++output) {
    const DType type = routine.variables[routine.inputs + output].type;
    const jit::Attributes attributes = jit::RoutineAttributes{&routine, output, axis, steps};
    all.push_back(dsl::wrap(dsl::make_node(arguments.device, {.kind = kind,
                                                              .type = type,
                                                              .shape = shape,
                                                              .operands = operands,
                                                              .attributes = attributes})));
  }
  return all;
}

std::vector<Array> LiftedCode::call(const Arguments& arguments) const {
  return outputs(jit::NodeKind::call, arguments, shape_of(arguments.inputs));
}

std::vector<Array> LiftedCode::sweep(const Arguments& arguments, Shape shape, int axis,
                                     bool last_only) const {
  const std::int64_t length = shape[axis];
  if (length == 1) return outputs(jit::NodeKind::call, arguments, shape);
  if (last_only) shape[axis] = 1;
  return outputs(jit::NodeKind::sweep, arguments, shape, axis, length);
}

std::vector<Array> LiftedCode::results(const std::vector<Array>& outputs) const {
  std::vector<Array> joined;
  for (auto next = outputs.begin(); const jit::Routine::Named& result : routine.results) {
    joined.push_back(jit::is_complex(result.type) ? dsl::make_complex(next[0], next[1]) : *next);
    next += jit::parts_of(result.type);
  }
  return joined;
}

Function::Function(std::string_view text) : code_(&LiftedCode::hold(text)) {}
Function::Function(const Function& other) noexcept : code_(other.code_) { code_->routine.retain(); }
Function::~Function() { code_->routine.release(); }

std::string Function::name() const { return code_->routine.name; }

std::vector<Array> Function::operator()(const Operands& arguments) const {
  return code_->results(code_->call(code_->convert(arguments)));
}

std::vector<Array> detail::call_lifted(const Function& f,
                                       std::initializer_list<const Operand*> arguments) {
  std::vector<Operand> list;
  list.reserve(arguments.size());
  for (const Operand* argument : arguments) list.push_back(*argument);
  std::vector<Array> results = f(std::move(list));
  for (const Operand* argument : arguments) Access::let_go(*argument);
  return results;
}

}  // namespace ingot
