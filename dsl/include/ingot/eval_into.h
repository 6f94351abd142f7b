// Computing straight into the application's memory, or an arena's.
#pragma once

#include <ingot/array.h>
#include <ingot/borrow.h>

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

namespace ingot {

namespace detail {
struct Assigner;
}

/// Where `eval_into` writes: a view of borrowed memory or of an arena, or host memory of any kind
/// that `borrow` takes in one argument. Only the latter takes values from other devices.
class Destination {
 public:
  Destination(Array view) : view_(std::move(view)) {}
  template <class Memory>
    requires requires(Memory memory) {
      requires !std::is_const_v<typename decltype(StridedView(
          static_cast<Memory&&>(memory)))::element_type>;
    }
  Destination(Memory&& memory) : view_(borrow(std::forward<Memory>(memory))), has_device_(false) {}

 private:
  friend struct detail::Assigner;

  Array view_;
  bool has_device_ = true;
};

/// The value broadcasts and converts as in `Array::set`.
struct Assignment {
  Destination destination;
  std::variant<Array, Scalar> value;
};

namespace detail {
/// Empties the assignments.
void eval_into(std::span<Assignment> assignments);
}  // namespace detail

/// Writes each value to its destination, in one plan. Every value is read as it was before the
/// call, and so is the memory by other pending expressions. Only views of it see the new contents.
/// The application's memory is complete on return.
template <std::size_t count>
void eval_into(Assignment (&&assignments)[count]) {
  detail::eval_into(assignments);
}

/// The same for a number of pairs that is known only at run time. Move the vector in.
template <std::same_as<std::vector<Assignment>> Assignments>
void eval_into(Assignments assignments) {
  detail::eval_into(assignments);
}

inline void eval_into(Destination destination, Array value) {
  eval_into({{std::move(destination), std::move(value)}});
}

inline void eval_into(Destination destination, const Scalar& value) {
  eval_into({{std::move(destination), value}});
}

}  // namespace ingot
