#include "backends/cpu/quick/elements.h"

#include <algorithm>
#include <memory>

#include "jit/kernel/value.h"
#include "jit/scalar/expand.h"

namespace ingot::cpu::quick {
namespace {

using jit::Code;
using jit::Op;
using jit::Value;

// A call has the operands and the result, then each operand's step, and then the count.
constexpr int first_step = 4;
constexpr int count_position = 7;

/// Whether `result` is one operation on just these values. A bool in memory may be any byte.
bool is_one_operation(Isa isa, Value result, const jit::Values& operands) {
  const jit::Instruction& value = (*result.builder)[result];
  const DType from = operands.back().type();
  return value.code == Code::apply && from != bool_ && takes_uniforms(isa, value.op, from) &&
         std::ranges::equal(value.operands, operands, {}, {}, &Value::id);
}

}  // namespace

ElementFunction::ElementFunction(Isa isa, const jit::Target& target, Op op, DType from, DType to) {
  const int arity = info(op).arity;
  jit::Builder builder(1, int64);
  const jit::RegionId loop =
      builder.open(Code::lane_loop, jit::Builder::root,
                   {builder.integer(int64, 0), builder.scalar(int64, count_position)}, 1);
  jit::Values operands;
  for (int k = 0; k < arity; ++k) {
    const DType type = op == Op::select && k == 0 ? bool_ : jit::machine_type(from);
    operands.push_back(builder.load(builder.buffer({type}),
                                    builder.counter(loop) * builder.scalar(int64, first_step + k)));
  }
  const Value result = jit::expand(op, from, to, operands, target);
  if (is_one_operation(isa, result, operands)) {
    for (Uniforms uniforms = 0; uniforms < 1U << arity; ++uniforms) {
      loops_[uniforms] =
          find_loop(isa, builder[result].op, operands.back().type(), result.type(), uniforms);
    }
    return;
  }
  chain_ = Chain::of(isa, result, operands);
  builder.effect(loop, Code::store, builder.buffer({result.type(), jit::Access::write}),
                 {builder.counter(loop), result});
  const jit::BuiltKernel built = builder.finish(target.most_parameters);
  program_ = translate(built.kernel, isa);
  for (const int buffer : built.buffers) arguments_.push_back(buffer < arity ? buffer : 3);
  for (const jit::Argument& argument : built.arguments) arguments_.push_back(argument.scalar);
}

void ElementFunction::run_program(void* out, const Operands& x, Uniforms uniforms,
                                  int count) const {
  if (count == 1 && chain_) return (*chain_)(out, x);
  const auto address = [](const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); };
  const auto step = [&](int k) -> std::uint64_t { return ~uniforms >> k & 1; };
  const std::array<std::uint64_t, count_position + 1> all = {
      address(x[0]), address(x[1]), address(x[2]), address(out),
      step(0),       step(1),       step(2),       static_cast<std::uint64_t>(count)};
  std::array<std::uint64_t, all.size()> words;
  std::ranges::transform(arguments_, words.begin(), [&](int k) { return all[k]; });
  run(program_, words.data(), 0, 1);
}

ElementFunctions::~ElementFunctions() {
  for (const Entry& entry : entries_) delete entry.load();
}

const ElementFunction& ElementFunctions::add(Entry& entry, Op op, DType from, DType to) {
  auto made = std::make_unique<const ElementFunction>(isa_, target_, op, from, to);
  const ElementFunction* known = nullptr;
  return entry.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace ingot::cpu::quick
