// A value whose type is known only at run time: an array, a number, a tuple and so on. The text
// language, C and Python all give their arguments to the library in this form. Values are
// immutable.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace ingot::dynamic {

class Callable;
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

/// A tagged union. With `std::variant`, moving and clearing these took most of a run's time.
class Value {
  /// The position of `T` in the list, counted from 1, or 0.
  template <class T, class... List>
  static constexpr std::uint8_t position_in = [] {
    constexpr std::array matches = {std::is_same_v<T, List>...};
    for (std::size_t k = 0; k < matches.size(); ++k) {
      if (matches[k]) return k + 1;
    }
    return std::size_t{0};
  }();

  /// Those before `Array` are plain bytes. A string points into memory that its maker keeps.
  template <class T>
  static constexpr std::uint8_t tag_of =
      position_in<T, Unbound, None, Ellipsis, bool, Whole, double, Complex, std::string_view, DType,
                  Device, const Callable*, Array, Sequence>;

 public:
  Value() : bytes_() {}
  template <class T>
    requires(tag_of<T> != 0 && tag_of<T> < tag_of<Array>)
  Value(T plain) : bytes_(), tag_(tag_of<T>) {
    static_assert(sizeof(T) <= sizeof bytes_ && std::is_trivially_copyable_v<T>);
    new (bytes_.data()) T(plain);
  }
  Value(Array array) : array_(std::move(array)), tag_(tag_of<Array>) {}
  Value(Sequence sequence);
  Value(const Scalar& number);
  /// These two become tuples.
  Value(const Shape& shape);
  Value(std::vector<Array> arrays);

  Value(const Value& other) { construct(other); }
  Value(Value&& other) noexcept { construct(std::move(other)); }
  Value& operator=(const Value& other) { return *this = Value(other); }
  Value& operator=(Value&& other) noexcept {
    if (this == &other) return *this;
    clear();
    construct(std::move(other));
    return *this;
  }
  ~Value() { clear(); }

  template <class T>
  [[nodiscard]] bool is() const {
    static_assert(tag_of<T> != 0);
    return tag_ == tag_of<T>;
  }

  /// The content if it is a `T`, else null.
  template <class T>
  [[nodiscard]] const T* get() const {
    if (!is<T>()) return nullptr;
    if constexpr (std::is_same_v<T, Array>) {
      return &array_;
    } else if constexpr (std::is_same_v<T, Sequence>) {
      return sequence_.get();
    } else {
      return std::launder(reinterpret_cast<const T*>(bytes_.data()));
    }
  }

  /// Adds the items of a sequence of the same type, if it is a tuple or a list that nothing else
  /// shares. Otherwise it does nothing, and says so.
  bool try_to_extend(const Value& more);

  /// Makes it unbound.
  void clear() noexcept {
    if (is<Array>()) array_.~Array();
    if (is<Sequence>()) drop_sequence();
    tag_ = tag_of<Unbound>;
  }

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
  /// Of an array or a number.
  [[nodiscard]] Operand operand() const {
    if (is<Array>()) return array_;
    return is<double>() ? Operand(*get<double>()) : Operand(scalar());
  }
  [[nodiscard]] bool is_operand() const { return is<Array>() || is_number(); }

 private:
  using Shared = std::shared_ptr<Sequence>;
  using Bytes = std::array<std::byte, 16>;

  template <class Other>
  void construct(Other&& other) noexcept {
    tag_ = other.tag_;
    if (is<Array>()) {
      new (&array_) Array(std::forward<Other>(other).array_);
    } else if (is<Sequence>()) {
      new (&sequence_) Shared(std::forward<Other>(other).sequence_);
    } else {
      std::memcpy(&bytes_, &other.bytes_, sizeof bytes_);
    }
  }
  void drop_sequence() noexcept;

  union {
    Bytes bytes_;
    Array array_;
    Shared sequence_;
  };
  std::uint8_t tag_ = tag_of<Unbound>;
};

static_assert(sizeof(Value) == 24);

/// A tuple, a list or a range. Depth and size are limited, so code that walks one may recurse.
class Sequence {
 public:
  enum class Type : std::uint8_t { tuple, list, range };

  Sequence(Type type, std::vector<Value> items);
  static Sequence range(Wide start, Wide stop, Wide step);

  /// Refuses a sequence of this many items before it is made, or charges for it.
  static void check_size(Wide size);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// The items at every depth, those that are shared counted each time.
  [[nodiscard]] std::int64_t weight() const { return static_cast<std::int64_t>(weight_); }
  /// What it holds on the host, without the sequences inside.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] Value operator[](std::int64_t index) const;
  /// Every item. A range is written out.
  [[nodiscard]] std::vector<Value> items() const;

 private:
  friend class Value;

  void extend(const Sequence& more);

  std::vector<Value> items_;
  Wide start_ = 0;
  Wide step_ = 0;
  std::int64_t size_;
  Wide weight_;
  int depth_ = 1;
  Type type_;
};

Value tuple(std::vector<Value> items);

/// For messages: "a tuple", "a float32 array of shape (3,)", "the float 2.5".
std::string describe(const Value& value);

}  // namespace ingot::dynamic
