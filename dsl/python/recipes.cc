#include "dsl/python/recipes.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <map>

#include "dsl/ops/apply.h"

namespace ingot::python {

namespace {

using Pair = std::array<double, 2>;

/// Gives the real and the imaginary parts of complex128 elements a run each. False if they do not
/// lie in rows of the shape's own.
bool split_parts(const Local& x, jit::Extents shape, double* __restrict re, double* __restrict im) {
  if (x.type != complex128 || shape.size() > 2 || !is_same_shape(x.shape, shape)) return false;
  const auto* row = reinterpret_cast<const Pair*>(x.first);
  const std::int64_t step = x.strides[shape.size() - 1];
  for (std::int64_t rows = shape.size() == 2 ? shape[0] : 1; rows > 0;
       --rows, row += x.strides[0]) {
    for (std::int64_t k = 0; k < shape.back(); ++k) {
      *re++ = row[k * step][0];
      *im++ = row[k * step][1];
    }
  }
  return true;
}

}  // namespace

/// Turns the graph of one call into steps. It needs the graph lock.
class Recipe::Recorder {
 public:
  using Parts = std::array<std::uint8_t, 2>;

  Recorder(Recipe& recipe, std::span<const Array> operands) : recipe_(recipe) {
    for (std::uint8_t next = 0; const Array& x : operands) {
      known_[&dsl::node_of(x)] = {next, static_cast<std::uint8_t>(next + 1)};
      next += 2;
    }
  }

  Parts parts_of(const dsl::Node& node) {
    if (const auto found = known_.find(&node); found != known_.end()) return found->second;
    return known_[&node] =
               node.is_number()
                   ? add({nullptr, {}, 0, static_cast<std::uint64_t>(node.attribute_words()[0])})
                   : compute(node);
  }

 private:
  Parts add(const Step& step) {
    recipe_.is_usable_ &= recipe_.steps_.size() < most_steps;
    if (!recipe_.is_usable_) return {};
    recipe_.steps_.push_back(step);
    return {static_cast<std::uint8_t>(first_step + recipe_.steps_.size() - 1)};
  }

  Parts compute(const dsl::Node& node) {
    recipe_.is_usable_ &=
        node.placement() == nullptr && (node.is_view() || node.kind() == jit::NodeKind::map);
    if (!recipe_.is_usable_) return {};
    const std::span<dsl::Node* const> operands = node.operands();
    const Parts first = parts_of(*operands[0]);
    const jit::Op op = node.header().op;
    if (node.is_view() || op == jit::Op::positive) return first;
    if (op == jit::Op::make_complex) return {first[0], parts_of(*operands[1])[0]};
    const DType from = operands.back()->type();
    if (jit::is_complex(from)) {
      recipe_.is_usable_ &= op == jit::Op::real || op == jit::Op::imag;
      return {first[op == jit::Op::imag]};
    }
    Step step = {&recipe_.device_->immediate()->loop(op, from, node.type()), {}, 0, 0};
    for (const dsl::Node* operand : operands) step.operands[step.arity++] = parts_of(*operand)[0];
    return add(step);
  }

  Recipe& recipe_;
  std::map<const dsl::Node*, Parts> known_;
};

void Recipe::record(runtime::Device& device, Key key) {
  // It lasts as long as the process.
  auto* const recipe = new Recipe;
  recipe->device_ = &device;
  constexpr std::array<std::uint64_t, 2> zero = {};
  const std::array<Array, 2> operands = {array(zero.data(), 1, key.first, device.handle()),
                                         array(zero.data(), 1, key.second, device.handle())};
  const std::array<Operand, 2> both = {operands[0], operands[1]};
  const int arity = key.formula != nullptr ? key.formula->arity : info(key.op).arity;
  try {
    const Array result =
        key.formula != nullptr      ? key.formula->call(std::span(operands).first(arity))
        : key.op == jit::Op::astype ? astype(operands[0], key.second)
                                    : dsl::apply(key.op, std::span(both).first(arity));
    const std::scoped_lock lock(runtime::graph_lock());
    recipe->is_usable_ = true;
    recipe->type_ = result.dtype();
    recipe->result_ = Recorder(*recipe, operands).parts_of(dsl::node_of(result));
  } catch (const TypeError&) {
    recipe->is_usable_ = false;
  }
  if (recipe->is_usable_ && recipe->steps_.size() == 1) {
    const Step& only = recipe->steps_[0];
    recipe->is_direct_ = only.arity == arity && only.operands[0] == 0 &&
                         (only.arity == 1 || only.operands[1] == 2) &&
                         !jit::is_complex(recipe->type_) && !jit::is_complex(key.first) &&
                         !jit::is_complex(key.second);
  }
  recipe->next_ = std::exchange(first_of(key), recipe);
}

std::byte* Recipe::run(std::span<const Given> operands, jit::Extents shape) const {
  constexpr std::int64_t line = 64;
  constexpr std::int64_t widest = sizeof(double);
  alignas(line) static constinit std::array<std::byte, (first_step + most_steps + 2) *
                                                           most_on_the_spot * widest>
      memory = {};
  static_assert(memory.size() >= 3 * most_in_one_step * widest);
  std::optional<runtime::IeeeMode> mode;
  if (!runtime::IeeeMode::is_in_force()) mode.emplace();
  const auto size = static_cast<int>(jit::element_count(shape));
  const auto serves = [&](const Local& x) {
    return x.shape.empty() || (x.size() == size && x.is_dense());
  };
  if (is_direct_ && serves(operands.front()) && serves(operands.back())) {
    const unsigned uniforms = operands.front().shape.empty() | operands.back().shape.empty() << 1;
    (*steps_[0].loop)(memory.data(), {operands.front().first, operands.back().first},
                      uniforms & ((1U << operands.size()) - 1), size);
    return memory.data();
  }
  std::byte* next = memory.data();
  const auto fresh = [&] {
    return std::exchange(next, next + (size * widest + line - 1) / line * line);
  };
  runtime::Immediate& loops = *device_->immediate();
  struct Value {
    std::byte* first;
    bool is_uniform;

    [[nodiscard]] double* doubles() const { return reinterpret_cast<double*>(first); }
  };
  std::array<Value, first_step + most_steps> values;

  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Local& x = operands[k];
    const DType part = jit::part_type(x.type);
    const bool is_one = x.size() == 1;
    const bool stays = is_one || (part == x.type && serves(x));
    const int parts = part == x.type ? 1 : 2;
    Value* const own = &values[2 * k];
    for (int p = 0; p < parts; ++p)
      own[p] = {stays ? x.first + p * jit::bytes_of(part) : fresh(), is_one};
    if (stays || (parts == 2 && split_parts(x, shape, own[0].doubles(), own[1].doubles())))
      continue;
    const Strides strides = broadcast_parts(x, shape);
    for (int p = 0; p < parts; ++p)
      loops.move(part, shape, {own[p].first}, {x.first + p * jit::bytes_of(part), strides.begin()});
  }
  for (Value* value = &values[first_step]; const Step& step : steps_) {
    std::array<const void*, 3> x = {};
    unsigned uniforms = 0;
    for (int k = 0; k < step.arity; ++k) {
      x[k] = values[step.operands[k]].first;
      uniforms |= unsigned{values[step.operands[k]].is_uniform} << k;
    }
    *value = {fresh(), uniforms + 1 == 1U << step.arity};
    step.loop != nullptr ? (*step.loop)(value->first, x, uniforms, value->is_uniform ? 1 : size)
                         : void(std::memcpy(value->first, &step.constant, sizeof step.constant));
    ++value;
  }

  const DType part = jit::part_type(type_);
  const std::int64_t parts = part == type_ ? 1 : 2;
  if (const Value& only = values[result_[0]];
      parts == 1 && result_[0] >= first_step && (!only.is_uniform || size == 1))
    return only.first;
  if (const auto [re, im] = std::pair(values[result_[0]], values[result_[1]]);
      type_ == complex128 && (size == 1 || (!re.is_uniform && !im.is_uniform))) {
    auto* const __restrict pairs = reinterpret_cast<Pair*>(next);
    for (int k = 0; k < size; ++k) pairs[k] = {re.doubles()[k], im.doubles()[k]};
    return next;
  }
  for (std::int64_t p = 0, count = size; p < parts; ++p) {
    const Value& value = values[result_[p]];
    const std::int64_t step = value.is_uniform ? 0 : 1;
    loops.move(part, {&count, 1}, {next + p * jit::bytes_of(part), &parts}, {value.first, &step});
  }
  return next;
}

}  // namespace ingot::python
