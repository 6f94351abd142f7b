#include "dsl/python/arithmetic.h"

#include <ingot/elementwise.h>
#include <ingot/views.h>

#include "dsl/ops/accumulation.h"
#include "dsl/python/plain.h"
#include "dsl/python/spares.h"
#include "jit/passes/contractions.h"
#include "runtime/observe/counters.h"
#include "runtime/support/float_mode.h"

namespace ingot::python {
namespace {

using jit::Op;

/// Whether the library goes by the value of a number that it is given, so that no recipe covers it.
bool looks_at_numbers(Op op) { return op == Op::pow || info(op).rule == jit::TypeRule::logical; }

bool is_turned(PyObject* x) { return is_array(x) && own_object(x).is_turned(); }

/// Null unless the library raises floats to this power by a few other ops.
Recipe::Formula* power_by_products(double k) {
  static constexpr std::array<double, 3> exponents = {3, 4, -2};
  static auto* const formulas = new std::array<Recipe::Formula, exponents.size()>;
  const auto place = std::ranges::find(exponents, k) - exponents.begin();
  if (place == exponents.size()) return nullptr;
  Recipe::Formula& formula = (*formulas)[place];
  if (!formula.call) formula = {1, [k](std::span<const Array> x) { return pow(x[0], k); }};
  return &formula;
}

/// The work of one op, as far as its dense result.
class Application {
 public:
  Application(Op op, Objects objects, bool turns = false, Recipe::Formula* formula = nullptr)
      : look(turns), op_(op), formula_(formula), objects_(objects) {}

  /// If `target` is given, it is where the first operand's own elements are put.
  bool run(Local* target = nullptr) {
    if (!dsl::may_act_at_once() || !choose_op()) return false;
    for (;;) {
      if (target != nullptr && !look.at_own(own_object(objects_[0]), *target)) return false;
      if (!find_operands(look, objects_, operands_.data()) || !find_shape()) return false;
      if (formula_ != nullptr && !keeps_numbers_whole()) return false;
      // A real divisor is not made complex.
      if (op_ == Op::divide && is_weak(objects_[1]) && !PyComplex_Check(objects_[1]))
        operands_[1].type = jit::part_type(operands_[1].type);
      const Recipe::Key key = {op_, operands_[0].type, operands_[objects_.size() - 1].type,
                               formula_};
      if (const Recipe* const recipe = Recipe::find(look.device(), key)) {
        if (!recipe->is_usable() || (base_ && key.first != *base_)) return false;
        type = recipe->type();
        elements = recipe->run(std::span(operands_).first(objects_.size()), shape);
        return true;
      }
      look.end();
      Recipe::record(look.device(), key);
    }
  }

  Look look;
  DType type;
  Shape shape;
  std::byte* elements;

 private:
  /// The library does not use `pow` for some exponents.
  bool choose_op() {
    if (formula_ != nullptr || objects_.size() == 1 || !looks_at_numbers(op_)) return true;
    if (op_ != Op::pow) return !is_weak(objects_[0]) && !is_weak(objects_[1]);
    if (!is_weak(objects_[1])) return true;
    Given exponent;
    if (!convert_weak(objects_[1], float64, exponent) || exponent.type != float64) return false;
    const auto k = std::bit_cast<double>(exponent.room[0]);
    Recipe::Formula* const product = power_by_products(k);
    if (k != 2 && k != 0.5 && product == nullptr) return k != 1 && k != 0 && k != -1;
    if (!is_array(objects_[0]) || own_object(objects_[0]).whole_value() == nullptr) return false;
    const DType base = dsl::node_of(*own_object(objects_[0]).whole_value()).type();
    if (product != nullptr && base != float32 && base != float64)
      return jit::kind_of(base) >= jit::Kind::floating || PyLong_CheckExact(objects_[1]);
    base_ = base;
    formula_ = product;
    op_ = k == 2 ? Op::square : Op::sqrt;
    const bool keeps_type = jit::kind_of(*base_) >= jit::Kind::floating ||
                            (*base_ != bool_ && PyLong_CheckExact(objects_[1]));
    objects_ = objects_.first(1);
    return keeps_type;
  }

  /// A formula may work in a wider type than its array's, and then takes a number in that type.
  [[nodiscard]] bool keeps_numbers_whole() const {
    const auto is_whole = [&](std::size_t k) {
      return !is_weak(objects_[k]) || operands_[k].type == float64;
    };
    return is_whole(0) && is_whole(objects_.size() - 1);
  }

  bool find_shape() {
    const jit::Extents other = operands_[objects_.size() - 1].shape;
    if (operands_[0].shape.empty() && other.empty()) return true;
    shape = operands_[0].shape;
    if (operands_[0].size() > most_on_the_spot || jit::element_count(other) > most_on_the_spot ||
        (!other.empty() && !is_same_shape(shape, other) && !jit::broadcast_into(shape, other)))
      return false;
    const std::int64_t size = jit::element_count(shape);
    return size > 0 && size <= most_on_the_spot;
  }

  Op op_;
  Recipe::Formula* formula_;
  Objects objects_;
  std::optional<DType> base_;
  std::array<Given, 2> operands_;
};

nb::object applied(Op op, Recipe::Formula* formula, Objects operands) {
  Application work(op, operands, is_turned(operands.front()) || is_turned(operands.back()),
                   formula);
  if (!work.run()) return {};
  work.look.end();
  if (!work.look.turns())
    return new_result(work.look.device(), work.type, work.shape, work.elements);
  const Array turned =
      matrix_transpose(stored(work.look.device(), work.type, work.shape, work.elements));
  nb::object result = new_array(turned);
  own_object(result.ptr()).lay_out({turned.shape(), {1, work.shape[1]}});
  return result;
}

/// For results that are not a recipe's.
alignas(
    64) constinit std::array<std::byte, 2 * sizeof(double) * Recipe::most_in_one_step> spare = {};

/// A product with more elements is better fused with what follows it.
constexpr std::int64_t most_in_product = 1024;

/// Whether its sums are worked out in the type itself.
bool adds_in(DType type) {
  return type == float64 || type == float32 || type == int64 || type == uint64;
}

/// Along an axis, or all if that is negative. It ends the look.
nb::object reduced(Look& look, Op op, const Local& x, int axis) {
  Shape kept = x.shape;
  Shape shape;
  for (int k = 0; k < kept.size(); ++k)
    axis < 0 || k == axis ? void(kept[k] = 1) : shape.push_back(kept[k]);
  const std::int64_t size = jit::element_count(shape);
  const DType part = jit::part_type(x.type);
  if (x.size() <= size || (part != x.type && size > 1)) return {};
  const Strides strides = broadcast_parts(x, x.shape);
  {
    const runtime::IeeeMode mode;
    for (int offset = 0; offset < jit::bytes_of(x.type); offset += jit::bytes_of(part)) {
      const bool is_dense = part == x.type && (x.strides == nullptr || x.is_dense());
      if (!look.loops().reduce(op, part, x.shape, kept,
                               {x.first + offset, is_dense ? nullptr : strides.begin()},
                               &spare[offset]))
        return {};
    }
  }
  look.end();
  const bool finds = op == Op::argmin || op == Op::argmax;
  return new_result(look.device(), finds ? int64 : x.type, shape, spare.data());
}

nb::object small_zeros(runtime::Device& device, DType type, jit::Extents shape) {
  static constexpr std::array<double, 2 * most_on_the_spot> zeros = {};
  nb::object result = new_array(stored(device, type, shape, zeros.data()));
  own_object(result.ptr()).is_scalar = false;
  return result;
}

}  // namespace

[[gnu::flatten]] nb::object apply_to_numbers(Op op, PyObject* a, PyObject* b) {
  const dsl::Node* const left = number_in(a);
  const dsl::Node* const right = number_in(b);
  const dsl::Node* const model = left != nullptr ? left : right;
  if (model == nullptr) return {};
  Given other;
  if (left != nullptr && right != nullptr) {
    if (&left->device() != &right->device()) return {};
  } else if (PyObject* const number = left != nullptr ? b : a;
             looks_at_numbers(op) || !is_weak(number) ||
             !convert_weak(number, model->type(), other)) {
    return {};
  }
  const auto type_of = [&](const dsl::Node* x) { return x != nullptr ? x->type() : other.type; };
  const auto bits_of = [&](const dsl::Node* x) -> const void* {
    return x != nullptr ? x->attribute_words().data() : static_cast<void*>(other.first);
  };
  const Recipe* const recipe = Recipe::find(model->device(), {op, type_of(left), type_of(right)});
  if (recipe == nullptr || !recipe->is_direct() || !dsl::may_act_at_once()) return {};
  return new_scalar(model->device(), recipe->type(),
                    recipe->on_numbers(bits_of(left), bits_of(right)));
}

nb::object apply_on_the_spot(Op op, Objects operands) {
  if (nb::object number = apply_to_numbers(op, operands.front(), operands.back());
      number.is_valid())
    return number;
  return applied(op, nullptr, operands);
}

nb::object apply_on_the_spot(Recipe::Formula& formula, Objects operands) {
  return applied(Op::positive, &formula, operands);
}

bool update_on_the_spot(Op op, PyObject* target, PyObject* value) {
  const std::array operands = {target, value};
  if (jit::element_count(own_object(target).shape()) > most_on_the_spot) return false;
  Application work(op, operands);
  Local own;
  if (!work.run(&own) || work.type != own.type || !is_same_shape(work.shape, own.shape))
    return false;
  const Strides strides = jit::row_major_strides(own.shape);
  copy_elements(work.look.loops(), own, {work.elements, own.type, own.shape, strides.begin()});
  runtime::counters.bytes_written.add(own.size() * jit::bytes_of(own.type));
  return true;
}

nb::object reduce_on_the_spot(Op op, bool needs_bools, PyObject* x, PyObject* axis) {
  // The position of an extreme among all the elements counts them row by row.
  Look look(is_turned(x) && (axis != Py_None || (op != Op::argmin && op != Op::argmax)));
  Given operand;
  if (!is_array(x) || !dsl::may_act_at_once() || !look.at_strong(x, operand) ||
      operand.size() > most_on_the_spot || operand.size() == 0)
    return {};
  const bool adds = op == Op::add || op == Op::multiply;
  Strides strides;
  if (adds && operand.type != dsl::total_type(operand.type)) {
    const Recipe::Key key = {Op::astype, operand.type, dsl::total_type(operand.type)};
    const Recipe* const widening = Recipe::find(look.device(), key);
    if (widening == nullptr) {
      look.end();
      Recipe::record(look.device(), key);
      return reduce_on_the_spot(op, needs_bools, x, axis);
    }
    operand.first = widening->run({&operand, 1}, operand.shape);
    strides = jit::row_major_strides(operand.shape);
    std::tie(operand.type, operand.strides) = std::pair(key.second, strides.begin());
  }
  const DType type = operand.type;
  if (needs_bools ? type != bool_
      : adds      ? !adds_in(op == Op::add ? jit::part_type(type) : type)
                  : jit::is_half(type) || jit::is_complex(type) || type == bool_)
    return {};
  if (axis == Py_None) return reduced(look, op, operand, -1);
  int overflow = 0;
  const auto rank = std::ssize(operand.shape);
  const std::int64_t given =
      PyLong_CheckExact(axis) ? PyLong_AsLongLongAndOverflow(axis, &overflow) : rank;
  if (overflow != 0 || given < -rank || given >= rank) return {};
  const auto own = static_cast<int>(given < 0 ? given + rank : given);
  return reduced(look, op, operand, look.turns() ? 1 - own : own);
}

nb::object count_on_the_spot(PyObject* x) {
  if (!is_array(x) || own_object(x).rank() == 0) return {};
  const nb::object truths = apply_on_the_spot(Op::not_equal, std::array{x, Py_False});
  return truths.is_valid() ? reduce_on_the_spot(Op::add, false, truths.ptr(), Py_None)
                           : nb::object();
}

// It is the contraction or the sum that "jit/passes/products.h" would write.
nb::object multiply_on_the_spot(Objects factors) {
  Look look;
  std::array<Given, 2> x;
  if (!is_array(factors[0]) || !is_array(factors[1]) || !dsl::may_act_at_once() ||
      !find_operands(look, factors, x.data()))
    return {};
  const auto [left, right] = std::pair(x[0].shape.size(), x[1].shape.size());
  const DType type = x[0].type;
  if (left == 0 || right == 0 || std::max(left, right) > 2 ||
      x[0].shape.back() != x[1].shape.front() || type != x[1].type || !adds_in(type))
    return {};
  const std::int64_t rows = left == 2 ? x[0].shape[0] : 1;
  const std::int64_t terms = x[1].shape[0];
  const std::int64_t columns = right == 2 ? x[1].shape[1] : 1;
  if (rows * columns > (left + right == 4 ? most_in_product : Recipe::most_in_one_step) ||
      x[0].size() == 0 || x[1].size() == 0)
    return {};
  if (jit::ProductSize{rows, columns, terms}.suits_tiles(type, *look.device().plans_for())) {
    if (const runtime::IeeeMode mode;
        !jit::is_float(type) ||
        !look.loops().multiply(type, {rows, columns, terms}, {x[0].first, x[0].strides},
                               {x[1].first, x[1].strides}, spare.data()))
      return {};
    look.end();
    return new_result(look.device(), type, Shape{rows, columns}, spare.data());
  }

  if (terms > Recipe::most_in_one_step / (rows * columns)) return {};
  const Recipe::Key key = {Op::multiply, type, type};
  const Recipe* const recipe = Recipe::find(look.device(), key);
  if (recipe == nullptr) {
    look.end();
    Recipe::record(look.device(), key);
    return multiply_on_the_spot(factors);
  }
  // The terms lie along the axes (row, term, column), less those of a vector.
  Shape shape = x[0].shape;
  Shape turned = shape;
  Strides steps = jit::Extents(x[0].strides, left);
  if (right == 2) {
    shape.push_back(columns);
    turned.push_back(1);
    steps.push_back(0);
    std::tie(x[0].shape, x[0].strides) = std::pair(jit::Extents(turned), steps.begin());
  }
  const Strides strides = jit::row_major_strides(shape);
  return reduced(look, Op::add, {recipe->run(x, shape), type, shape, strides.begin()},
                 left == 2 ? 1 : 0);
}

nb::object norm_on_the_spot(PyObject* x) {
  const Array* const value =
      is_array(x) && own_object(x).rank() == 1 ? own_object(x).whole_value() : nullptr;
  if (value == nullptr || !jit::is_float(dsl::node_of(*value).type())) return {};
  const nb::object total = multiply_on_the_spot(std::array{x, x});
  return total.is_valid() ? apply_on_the_spot(Op::sqrt, std::array{total.ptr()}) : nb::object();
}

nb::object zeros_on_the_spot(PyObject* shape) {
  const Objects given = PyTuple_CheckExact(shape)
                            ? Objects(PySequence_Fast_ITEMS(shape), PyTuple_GET_SIZE(shape))
                            : Objects(&shape, 1);
  if (given.size() > max_rank || !dsl::may_act_at_once()) return {};
  Shape extents;
  std::int64_t size = 1;
  for (PyObject* const each : given) {
    int overflow = 0;
    const std::int64_t extent =
        PyLong_CheckExact(each) ? PyLong_AsLongLongAndOverflow(each, &overflow) : 0;
    if (extent < 1 || extent > most_on_the_spot / size) return {};
    extents.push_back(extent);
    size *= extent;
  }
  runtime::Device& device = runtime::Device::of(default_device());
  if (device.immediate() == nullptr) return {};
  return small_zeros(device, float64, extents);
}

nb::object zeros_like_on_the_spot(PyObject* x) {
  Look look;
  Given model;
  if (!is_array(x) || !dsl::may_act_at_once() || own_object(x).repeats_elements() ||
      !look.at_strong(x, model) || model.size() == 0 || model.size() > most_on_the_spot)
    return {};
  const Shape shape = model.shape;
  look.end();
  return small_zeros(look.device(), model.type, shape);
}

void end_long_chain(const Array& result) {
  constexpr int long_chain = 48;
  constexpr float few_bytes = 64 << 10;
  const dsl::Node& node = dsl::node_of(result);
  if (node.depth >= long_chain && node.bytes_beneath <= few_bytes &&
      node.size() <= most_on_the_spot && dsl::acts_at_once(result))
    eval(result);
}

Array settled_if_small(Array chosen) {
  if (chosen.size() <= most_on_the_spot && dsl::acts_at_once(chosen)) dsl::settle(chosen);
  return chosen;
}

nb::object copy_on_the_spot(PyObject* x) {
  Look look;
  Given source;
  // NumPy's copy of a broadcast has the axes that repeat innermost.
  if (is_array(x) && own_object(x).repeats_elements()) return {};
  if (!dsl::may_act_at_once() || !find_operands(look, {&x, 1}, &source) || source.shape.empty() ||
      source.size() == 0 || source.size() > most_on_the_spot)
    return {};
  const Strides strides = jit::row_major_strides(source.shape);
  copy_elements(look.loops(), {spare.data(), source.type, source.shape, strides.begin()}, source);
  look.end();
  return new_result(look.device(), source.type, source.shape, spare.data());
}

}  // namespace ingot::python
