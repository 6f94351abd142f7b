// What the library does for an op, or another elementwise function, on operands of given types, as
// a list of loops. It is recorded once by calling the library, so promotion and the formulas for
// complex numbers are not repeated.
//
//   multiply(complex128, float32)      r0 = astype<float64>(b)
//                                      r1 = a.re * r0     r2 = a.im * 0     re = r1 - r2
//                                      r4 = a.re * 0      r5 = a.im * r0    im = r4 + r5
//
// Everything here needs the GIL.
#pragma once

#include <functional>
#include <vector>

#include "dsl/python/local.h"
#include "runtime/support/float_mode.h"

namespace ingot::python {

class Recipe {
  static constexpr std::size_t types = jit::all_types.size();
  using ByTypes = std::array<const Recipe*, types * types>;

 public:
  /// An elementwise function of one or two arrays that is no op.
  struct Formula {
    int arity;
    std::function<Array(std::span<const Array>)> call;
    ByTypes recipes = {};
  };

  /// An op of one operand takes its type twice, but `astype` takes that of its result second.
  struct Key {
    jit::Op op;
    DType first;
    DType second;
    /// If it is set, the op means nothing.
    Formula* formula = nullptr;
  };

  /// Null until it has been recorded.
  static const Recipe* find(const runtime::Device& device, Key key) {
    const Recipe* recipe = first_of(key);
    while (recipe != nullptr && recipe->device_ != &device) recipe = recipe->next_;
    return recipe;
  }
  /// It may let other threads run.
  static void record(runtime::Device& device, Key key);

  /// False if the op refuses these types, or takes too many steps.
  [[nodiscard]] bool is_usable() const { return is_usable_; }
  [[nodiscard]] DType type() const { return type_; }

  /// The dense result for operands that broadcast to the shape, which has from 1 to
  /// `most_on_the_spot` elements; or to `most_in_one_step`, if the op is one loop. It lasts until
  /// the next run.
  std::byte* run(std::span<const Given> operands, jit::Extents shape) const;

  /// Whether `on_numbers` can run it.
  [[nodiscard]] bool is_direct() const { return is_direct_; }
  /// The bits of the result for real operands of no axes.
  [[nodiscard]] std::uint64_t on_numbers(const void* first, const void* second) const {
    // Even integers may be divided as floats. Python has no use for the flags that the mode would
    // also restore.
    std::optional<runtime::IeeeMode> mode;
    if (!runtime::IeeeMode::is_in_force()) mode.emplace();
    std::uint64_t element = 0;
    (*steps_[0].loop)(&element, {first, second}, (1U << steps_[0].arity) - 1, 1);
    return bits_at(&element, type_);
  }

  static constexpr std::int64_t most_in_one_step = 4096;

 private:
  /// The values are numbered: two parts for each of two operands, and then the steps.
  static constexpr int first_step = 4;
  static constexpr int most_steps = 80;

  /// Without a loop it is a constant.
  struct Step {
    const runtime::ElementLoop* loop;
    std::array<std::uint8_t, 3> operands;
    std::uint8_t arity;
    std::uint64_t constant;
  };
  class Recorder;

  static const Recipe*& first_of(Key key) {
    static constinit std::array<ByTypes, std::size(jit::op_table)> of_ops = {};
    ByTypes& all = key.formula != nullptr ? key.formula->recipes : of_ops[static_cast<int>(key.op)];
    return all[static_cast<int>(key.first) * types + static_cast<int>(key.second)];
  }

  runtime::Device* device_ = nullptr;
  /// For the same key on another device.
  const Recipe* next_ = nullptr;
  bool is_usable_ = false;
  DType type_ = bool_;
  std::vector<Step> steps_;
  /// The values of the result's parts.
  std::array<std::uint8_t, 2> result_ = {};
  /// Whether it is one loop on the operands as they stand.
  bool is_direct_ = false;
};

}  // namespace ingot::python
