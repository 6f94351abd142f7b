// What an expression gives while a program runs. Every value is immutable.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace ingot::text {

class Function;
class Sequence;

using Wide = __int128;
using Complex = std::complex<double>;

/// A host integer: any int64 or uint64.
class Whole {
 public:
  /// A value outside that range is an error.
  explicit Whole(Wide value);
  [[nodiscard]] Wide value() const {
    return negative_ ? Wide{static_cast<std::int64_t>(bits_)} : bits_;
  }
  friend bool operator==(Whole, Whole) = default;

 private:
  std::uint64_t bits_;
  bool negative_;
};

[[noreturn]] void refuse_overflow();

/// In a register that holds nothing. No expression gives it.
struct Unbound {};
struct None {};

class Value {
  /// What needs no destructor. Keeping it apart leaves copies and moves three cases, all inline.
  /// A string points into the program's code.
  using Plain = std::variant<Unbound, None, Ellipsis, bool, Whole, double, Complex,
                             std::string_view, DType, Device, const Function*>;
  using Shared = std::shared_ptr<const Sequence>;

 public:
  Value() = default;
  template <class T>
    requires(!std::is_same_v<T, Value> &&
             std::is_constructible_v<Plain, std::in_place_type_t<T>, T>)
  Value(T plain) : content_(std::in_place_type<Plain>, std::in_place_type<T>, plain) {}
  Value(Array array) : content_(std::move(array)) {}
  Value(Sequence sequence);
  Value(const Scalar& number);
  /// These two become tuples.
  Value(const Shape& shape);
  Value(std::vector<Array> arrays);

  /// The content if it is a `T`, else null.
  template <class T>
  [[nodiscard]] const T* get() const {
    if constexpr (std::is_same_v<T, Array>) {
      return std::get_if<Array>(&content_);
    } else if constexpr (std::is_same_v<T, Sequence>) {
      const Shared* shared = std::get_if<Shared>(&content_);
      return shared != nullptr ? shared->get() : nullptr;
    } else {
      return std::get_if<T>(std::get_if<Plain>(&content_));
    }
  }
  template <class T>
  [[nodiscard]] bool is() const {
    return get<T>() != nullptr;
  }
  void clear() { content_.emplace<Plain>(); }

  /// A host bool, integer, float or complex number.
  [[nodiscard]] bool is_number() const {
    return is<double>() || is<Whole>() || is<bool>() || is<Complex>();
  }
  /// A host integer. As in Python, a bool is one.
  [[nodiscard]] std::optional<Wide> integer() const;
  /// Of any number but a complex one. Exact, since a long double holds every 64-bit integer.
  [[nodiscard]] long double real() const;
  /// Of any number.
  [[nodiscard]] Complex complex() const;
  [[nodiscard]] Scalar scalar() const;

 private:
  std::variant<Plain, Array, Shared> content_;
};

static_assert(sizeof(Value) <= 32);

/// A tuple, a list or a range. Depth and size are limited, so code that walks one may recurse.
class Sequence {
 public:
  enum class Type : std::uint8_t { tuple, list, range };

  Sequence(Type type, std::vector<Value> items);
  static Sequence range(Wide start, Wide stop, Wide step);

  /// Refuses a sequence of this many items before it is made.
  static void check_size(Wide size);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] Value operator[](std::int64_t index) const;
  /// Every item. A range is written out.
  [[nodiscard]] std::vector<Value> items() const;

 private:
  std::vector<Value> items_;
  Wide start_ = 0;
  Wide step_ = 0;
  std::int64_t size_;
  /// The items at every depth, those that are shared counted each time.
  Wide weight_;
  int depth_ = 1;
  Type type_;
};

Value tuple(std::vector<Value> items);

/// For messages: "a tuple", "a float32 array of shape (3,)", "the float 2.5".
std::string describe(const Value& value);

}  // namespace ingot::text
