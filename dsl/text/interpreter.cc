#include "dsl/text/interpreter.h"

#include <cstddef>
#include <forward_list>
#include <memory_resource>
#include <utility>
#include <variant>

#include "dsl/control/body.h"
#include "dsl/core/node.h"
#include "dsl/core/origin.h"
#include "dsl/dynamic/callable.h"
#include "dsl/dynamic/confinement.h"
#include "dsl/dynamic/convert.h"
#include "dsl/dynamic/spelling.h"
#include "dsl/registry/lifted_functions.h"
#include "dsl/text/builtins.h"
#include "dsl/text/regions.h"
#include "jit/support/interruption.h"

namespace ingot::text {
namespace {

using Uses = std::span<const Use>;

/// Room on the stack for the registers, arguments and indices of all but large programs.
constexpr std::size_t arena_bytes = 2048;
constexpr std::int64_t max_rounds = 1'000'000'000;
/// Fewer would not repay a kernel of their own.
constexpr std::int64_t least_folded_rounds = 1000;

class Interpreter {
 public:
  Interpreter(const Code& code, std::span<const Program::Input> inputs,
              std::pmr::memory_resource& arena)
      : code_(code),
        inputs_(inputs),
        registers_(code.initial_values.begin(), code.initial_values.end(), &arena),
        arguments_(&arena),
        entries_(&arena) {
    for (const auto& [name, value] : inputs) {
      const auto found = code.registers_by_name.find(name);
      if (found == code.registers_by_name.end()) continue;
      registers_[found->second] =
          std::visit([&](const auto& given) { return value_of(given); }, value);
    }
  }

  std::vector<Array> run() {
    const Instruction& finish = code_.instructions.back();
    std::optional<dsl::PlaceScope> scope;
    if (dsl::Checker::is_on())
      scope.emplace(dsl::PlaceScope::Teller::interpreter,
                    [this] { return code_.source.place_of(current_->position); });
    try {
      run(code_.instructions.data(), &finish, INT64_MAX);
      current_ = &finish;
      return results(read(code_.uses_of(finish)[0]));
    } catch (...) {
      code_.source.rethrow_at(unbound_at_.value_or(current_->position));
    }
  }

 private:
  void run(const Instruction* from, const Instruction* to, std::int64_t most) {
    runtime::Budget* const budget = runtime::Budget::current();
    const Instruction* const caller = current_;
    for (; from != to; from += step(*from)) {
      current_ = from;
      if (budget != nullptr) [[unlikely]]
        budget->spend(work_of(*from));
      if (--most < 0) [[unlikely]]
        fail<ArgumentError>("the block is too long to record");
      if (most % 1024 == 0) [[unlikely]]
        jit::allow_interruption();
    }
    current_ = caller;
  }

  Regions regions() {
    return {code_, registers_,
            [this](const Instruction* from, const Instruction* to, std::int64_t most) {
              run(from, to, most);
            }};
  }

  static Value value_of(const Array& array) { return array; }
  static Value value_of(const Scalar& number) { return number; }
  Value value_of(const ingot::Function& lifted) {
    return &std::as_const(lifted_.emplace_front(registry::callable(lifted)));
  }

  /// The instruction itself, without what it calls.
  [[nodiscard]] double work_of(const Instruction& instruction) const {
    std::size_t touched = instruction.use_count;
    if (instruction.opcode == Opcode::next) {
      const Loop& loop = code_.loops[instruction.loop];
      touched += loop.dead_inside.size() + loop.dead_after.size();
    }
    return runtime::step_work + static_cast<double>(touched);
  }

  /// Runs one instruction and returns the distance to the next.
  std::int32_t step(const Instruction& instruction) {
    const Uses uses = code_.uses_of(instruction);
    if (instruction.opcode == Opcode::infix) {
      // The common case, by itself so that it is straight-line code.
      const Value& left = read(uses[0]);
      Value result = left.is<Sequence>() && extends(instruction, uses)
                         ? take(uses[0])
                         : apply_infix(*instruction.operation, left, read(uses[1]));
      release(uses[0]);
      release(uses[1]);
      store(instruction, std::move(result));
      return 1;
    }
    if (jumps(instruction.opcode)) {
      if (const Instruction* const after = in_graph(instruction, uses))
        return static_cast<std::int32_t>(after - &instruction);
      return jump(instruction, uses) ? instruction.distance : 1;
    }
    if (instruction.opcode == Opcode::enter_while) {
      if (!dsl::is_eager(dsl::device_or_default({})))
        at_head_.assign(registers_.begin(), registers_.end());
      return 1;
    }
    Value result = compute(instruction, uses);
    for (const Use& use : uses) release(use);
    store(instruction, std::move(result));
    return 1;
  }

  const Value& read(const Use& use) {
    if (use.constant) return code_.constants[use.index];
    const Value& value = registers_[use.index];
    if (value.is<Unbound>()) refuse_unbound(use);
    return value;
  }

  Value take(const Use& use) {
    const Value& value = read(use);
    if (use.last) return std::move(registers_[use.index]);
    return value;
  }

  void release(const Use& use) {
    if (use.last) registers_[use.index].clear();
  }

  void store(const Instruction& instruction, Value&& result) {
    if (instruction.result != no_register) registers_[instruction.result] = std::move(result);
  }

  /// Adds to a list where it lies, if this is its last use. A list that a loop builds is then not
  /// copied at each step.
  bool extends(const Instruction& instruction, Uses uses) {
    return uses[0].last && instruction.operation->op == jit::Op::add &&
           registers_[uses[0].index].try_to_extend(read(uses[1]));
  }

  Value compute(const Instruction& instruction, Uses uses) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::tuple) return collect(Sequence::Type::tuple, uses);
    if (opcode == Opcode::list) return collect(Sequence::Type::list, uses);
    const Value& first = read(uses[0]);
    switch (opcode) {
      case Opcode::move: return take(uses[0]);
      case Opcode::prefix: return apply_prefix(*instruction.operation, first);
      case Opcode::in_place:
        if (extends(instruction, uses)) return take(uses[0]);
        return apply_in_place(*instruction.operation, first, read(uses[1]));
      case Opcode::logical_not: return !is_true(first, Test::logical_not);
      case Opcode::call: return call(first, uses.subspan(1));
      case Opcode::subscript: return subscript(first, entries(uses.subspan(1)));
      case Opcode::update:
        return update(first, entries(uses.subspan(1, uses.size() - 2)), read(uses.back()),
                      instruction.operation);
      case Opcode::attribute: return read_attribute(*instruction.attribute, first);
      case Opcode::check_items: check_items(first, count(uses[1])); return None{};
      case Opcode::item: return item(first, count(uses[1]));
      default: fail<InternalError>("internal error: expected an instruction with a result");
    }
  }

  /// Where to go on, if the statement that starts here has become part of the graph.
  const Instruction* in_graph(const Instruction& instruction, Uses uses) {
    if (instruction.opcode == Opcode::next) {
      // The first round has given each variable its type.
      if (count(uses[1]) != 1 || length("'for'", read(uses[0])) < least_folded_rounds)
        return nullptr;
      const Instruction* const after = regions().fold(instruction, Value(read(uses[0])), 1);
      unbound_at_.reset();
      return after;
    }
    if (instruction.statement == Statement::none || is_known(read(uses[0]))) return nullptr;
    if (instruction.statement == Statement::while_)
      return regions().repeat(instruction, std::exchange(at_head_, {}));
    return regions().branch(instruction, Array(*read(uses[0]).get<Array>()));
  }

  /// Whether the jump is taken.
  bool jump(const Instruction& instruction, Uses uses) {
    if (instruction.opcode == Opcode::jump) return true;
    if (instruction.opcode == Opcode::next) return !advance_loop(instruction, uses);
    const bool truth = is_true(read(uses[0]), instruction.test);
    release(uses[0]);
    return truth == (instruction.opcode == Opcode::jump_if);
  }

  bool advance_loop(const Instruction& instruction, Uses uses) {
    const Value& iterable = read(uses[0]);
    const std::int64_t index = count(uses[1]);
    const std::int64_t rounds = length("'for'", iterable);
    if (rounds > max_rounds) {
      fail<ArgumentError>("a loop runs at most {} times, not {}; work on whole arrays", max_rounds,
                          rounds);
    }
    const bool more = index < rounds;
    const Loop& loop = code_.loops[instruction.loop];
    for (const Register dead : more ? loop.dead_inside : loop.dead_after) registers_[dead].clear();
    if (more) {
      store(instruction, item(iterable, index));
      registers_[uses[1].index] = Whole(index + 1);
    }
    return more;
  }

  /// An integer that the parser or a loop put there.
  std::int64_t count(const Use& use) {
    return static_cast<std::int64_t>(read(use).get<Whole>()->value());
  }

  static void check_items(const Value& iterable, std::int64_t targets) {
    if (const std::int64_t items = length("unpacking", iterable); items != targets) {
      fail<ArgumentError>("cannot unpack {} item{} into {} name{}", items, items == 1 ? "" : "s",
                          targets, targets == 1 ? "" : "s");
    }
  }

  Value collect(Sequence::Type type, Uses uses) {
    std::vector<Value> items;
    items.reserve(uses.size());
    for (const Use& use : uses) items.push_back(take(use));
    return Sequence(type, std::move(items));
  }

  Value call(const Value& callee, Uses uses) {
    arguments_.resize(uses.size());
    for (std::size_t k = 0; k < uses.size(); ++k) arguments_[k] = {&read(uses[k]), uses[k].keyword};
    if (const auto* function = callee.get<const Callable*>()) return (**function)(arguments_);
    const auto* dtype = callee.get<DType>();
    if (dtype == nullptr) {
      fail<TypeError>("{} cannot be called{}", describe(callee),
                      callee.is_number() ? "; a product needs its *" : "; indices go in [ ]");
    }
    if (uses.size() != 1 || !uses[0].keyword.empty()) {
      fail<ArgumentError>("{}(x): takes one positional argument", to_string(*dtype));
    }
    return to_array(*arguments_[0].value, *dtype);
  }

  std::span<const Entry> entries(Uses uses) {
    entries_.clear();
    for (std::size_t k = 0; k < uses.size(); ++k) {
      Entry& entry = entries_.emplace_back(Entry{&read(uses[k])});
      if (!uses[k].slice) continue;
      entry.stop = &read(uses[++k]);
      entry.step = &read(uses[++k]);
    }
    return entries_;
  }

  static std::vector<Array> results(const Value& value) {
    const auto* items = value.get<Sequence>();
    const bool several = items != nullptr && items->type() == Sequence::Type::tuple;
    if (several) charge_arrays(items->size());
    std::vector<Array> arrays(several ? items->size() : 1);
    if (arrays.empty()) fail<ArgumentError>("the program's result is an empty tuple");
    for (std::int64_t k = 0; k < std::ssize(arrays); ++k) {
      arrays[k] = several ? result((*items)[k]) : result(value);
    }
    return arrays;
  }

  static Array result(const Value& value) {
    if (const auto* array = value.get<Array>()) return *array;
    if (value.is_number() || value.is<Sequence>()) return to_array(value);
    fail<TypeError>("a result is an array, a number or a list, not {}", describe(value));
  }

  [[noreturn, gnu::cold]] void refuse_unbound(const Use& use) {
    unbound_at_ = use.position;
    const auto& [name, assigned] = code_.variables[use.index];
    if (assigned) {
      fail<ArgumentError>("'{}' has no value yet; assign it first or give it as an input", name);
    }
    fail<ArgumentError>("unknown name '{}'{}", name, advice_for_unknown(name));
  }

  [[nodiscard]] std::string advice_for_unknown(std::string_view name) const {
    if (const auto advice = advice_for_name(name); !advice.empty())
      return fmt::format("; {}", advice);
    Speller speller(name);
    std::string given;
    for (const Program::Input& input : inputs_) {
      speller.consider(input.name);
      given += (given.empty() ? "; the inputs are " : ", ") + input.name;
    }
    for (const Variable& variable : code_.variables) {
      if (variable.assigned) speller.consider(variable.name);
    }
    consider_builtins(speller);
    const std::string suggestion = speller.suggestion();
    return suggestion.empty() ? given : suggestion;
  }

  std::forward_list<Callable> lifted_;
  const Code& code_;
  std::span<const Program::Input> inputs_;
  std::pmr::vector<Value> registers_;
  std::pmr::vector<CallArgument> arguments_;
  std::pmr::vector<Entry> entries_;
  const Instruction* current_ = nullptr;
  /// The registers before the condition of the latest `while`, unless that is sure to have a value.
  Regions::Registers at_head_;
  /// An unknown name is reported where it stands, not at the operation that reads it.
  std::optional<Position> unbound_at_;
};

}  // namespace

std::vector<Array> interpret(const Code& code, std::span<const Program::Input> inputs) {
  alignas(Value) std::byte storage[arena_bytes];
  std::pmr::monotonic_buffer_resource arena(storage, sizeof storage);
  return Interpreter(code, inputs, arena).run();
}

}  // namespace ingot::text
