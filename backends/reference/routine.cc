#include "backends/reference/routine.h"

#include <array>
#include <bit>
#include <cmath>

#include "backends/reference/scalar.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"
#include "jit/support/types.h"

namespace ingot::reference {
namespace {

using jit::Expression;
using jit::Op;
using jit::Statement;
/// An element is in the low bytes.
using Word = std::uint64_t;

Word read(const Tensor& tensor, const Coordinates& where) {
  Word word = 0;
  std::memcpy(&word, tensor.at(where), itemsize(tensor.type));
  return word;
}

__int128 whole(DType type, Word word) {
  const int unused = 64 - jit::bits_of(type);
  return jit::is_signed(type) ? __int128{static_cast<std::int64_t>(word << unused) >> unused}
                              : word;
}

Word divide(Op op, DType type, Word a, Word b) {
  if (type == float64)
    return std::bit_cast<Word>(std::fmod(std::bit_cast<double>(a), std::bit_cast<double>(b)));
  if (type == float32) {
    const auto single = [](Word word) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    };
    return std::bit_cast<std::uint32_t>(std::fmod(single(a), single(b)));
  }
  if (b == 0) return 0;
  const __int128 result =
      op == Op::quotient ? whole(type, a) / whole(type, b) : whole(type, a) % whole(type, b);
  return static_cast<Word>(result) & ~Word{0} >> (64 - jit::bits_of(type));
}

class Machine {
 public:
  Machine(const jit::Routine& routine, std::span<const Tensor> tables)
      : variables(routine.variables.size()), routine_(routine), tables_(tables) {}

  void call() {
    std::fill_n(variables.begin() + routine_.inputs, routine_.outputs, 0);
    run(routine_.body);
  }

  std::vector<Word> variables;

 private:
  void run(const jit::Block& block) {
    for (const Statement& statement : block) {
      if (statement.kind == Statement::Kind::assign) {
        variables[statement.variable] = evaluate(statement.value);
      } else if (statement.kind == Statement::Kind::branch) {
        run(evaluate(statement.value) != 0 ? statement.body : statement.otherwise);
      } else {
        while (evaluate(statement.value) != 0) {
          if (++rounds_ % 4096 == 0) jit::allow_interruption();
          run(statement.body);
        }
      }
    }
  }

  std::int64_t checked(const Expression& index, std::int64_t check, std::int64_t extent) {
    const auto position = static_cast<std::int64_t>(whole(index.type, evaluate(index)));
    if (position >= 0 && position < extent) return position;
    const auto extent_of = [&](int table, int axis) { return tables_[table].shape[axis]; };
    fail<IndexError>("index {} is out of range for {}", position,
                     routine_.explain(static_cast<int>(check), extent_of));
  }

  Word load(const Expression& expression) {
    const Tensor& table = tables_[expression.number];
    Coordinates where(table.shape.size());
    for (int axis = 0; axis < std::ssize(where); ++axis) {
      where[axis] =
          checked(expression.operands[axis], routine_.tables[expression.number].first_check + axis,
                  table.shape[axis]);
    }
    return read(table, where);
  }

  Word pick(const std::vector<Expression>& operands) {
    std::vector<Word> words(operands.size());
    for (std::size_t k = 0; k < operands.size(); ++k) words[k] = evaluate(operands[k]);
    return words[words[0] + 1 < words.size() ? words[0] + 1 : 1];
  }

  Word compute(const Expression& expression) {
    std::array<Word, 3> words = {};
    std::array<const std::byte*, 3> operands = {};
    for (std::size_t k = 0; k < expression.operands.size(); ++k) {
      words[k] = evaluate(expression.operands[k]);
      operands[k] = reinterpret_cast<const std::byte*>(&words[k]);
    }
    if (expression.op == Op::quotient || expression.op == Op::modulo)
      return divide(expression.op, expression.type, words[0], words[1]);
    Word result = 0;
    apply(expression.op, expression.operands.back().type, expression.type,
          std::span(operands).first(expression.operands.size()),
          reinterpret_cast<std::byte*>(&result));
    return result;
  }

  Word evaluate(const Expression& expression) {
    const std::int64_t number = expression.number;
    switch (expression.kind) {
      case Expression::Kind::constant: return number;
      case Expression::Kind::variable: return variables[number];
      case Expression::Kind::extent: return tables_[number].shape[expression.operands[0].number];
      case Expression::Kind::checked:
        return checked(expression.operands[0], number, routine_.checks[number].number);
      case Expression::Kind::load: return load(expression);
      case Expression::Kind::pick: return pick(expression.operands);
      case Expression::Kind::apply: break;
    }
    return compute(expression);
  }

  const jit::Routine& routine_;
  std::span<const Tensor> tables_;
  std::uint32_t rounds_ = 0;
};

}  // namespace

void run_routine(const jit::GraphNode& node, std::span<const Tensor> operands, const Tensor& out) {
  const jit::Routine& routine = node.routine();
  Machine machine(routine, operands.subspan(routine.inputs));
  const auto step = [&](const Coordinates& where, int carried) {
    for (int k = 0; k < routine.inputs; ++k) {
      machine.variables[k] =
          k < carried ? machine.variables[routine.inputs + k] : read(operands[k], where);
    }
    machine.call();
    std::memcpy(out.at(where), &machine.variables[routine.inputs + node.output()],
                itemsize(out.type));
  };
  const bool sweeps = node.kind == jit::NodeKind::sweep;
  const std::int64_t length = sweeps ? node.steps()[node.axis()].value() : 1;
  Coordinates starts = out.shape;
  if (sweeps) starts[node.axis()] = 1;
  for_each_element(starts, [&](Coordinates where, std::int64_t /*position*/) {
    step(where, 0);
    for (std::int64_t k = 1; k < length; ++k) {
      where[node.axis()] = k;
      step(where, routine.outputs);
    }
  });
}

}  // namespace ingot::reference
