// Shapes, strides and axes: short lists of integers that never allocate.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>

namespace ingot {

/// The most axes that an array can have.
inline constexpr int max_rank = 32;

namespace detail {

template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

template <class T>
concept WholeNumbers = requires(const T& list) {
  requires WholeNumber<std::remove_cvref_t<decltype(*list.begin())>>;
  requires !std::same_as<std::remove_cvref_t<decltype(*list.begin())>, char>;
  list.end();
};

[[noreturn]] void refuse_integer(std::uint64_t value);
[[noreturn]] void refuse_rank();
[[noreturn]] void refuse_axis(std::int64_t axis, int rank);

}  // namespace detail

/// An extent, index or axis given as any integer type. One that needs more than 63 bits is an
/// error.
class Integer {
 public:
  template <detail::WholeNumber T>
  constexpr Integer(T value) : value_(static_cast<std::int64_t>(+value)) {
    if (std::is_unsigned_v<T> && value_ < 0) detail::refuse_integer(value);
  }
  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

/// One integer for each axis, outermost first. Made from `{2, 3}`, from `5`, or from a container.
class Shape {
 public:
  Shape() : size_(0) {}
  Shape(std::initializer_list<Integer> values) : Shape() {
    for (Integer value : values) push_back(value);
  }
  template <detail::WholeNumber T>
  Shape(T value) : Shape() {
    push_back(value);
  }
  template <detail::WholeNumbers T>
  Shape(const T& values) : Shape() {
    for (auto value : values) push_back(value);
  }
  Shape(const Shape& other) : Shape() { *this = other; }
  Shape& operator=(const Shape& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    for (int axis = 0; axis < size_; ++axis) values_[axis] = other.values_[axis];
    return *this;
  }

  /// The number of axes.
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// A negative axis counts from the end.
  [[nodiscard]] std::int64_t operator[](std::int64_t axis) const { return values_[place(axis)]; }
  [[nodiscard]] std::int64_t& operator[](std::int64_t axis) { return values_[place(axis)]; }
  [[nodiscard]] const std::int64_t* begin() const { return values_; }
  [[nodiscard]] const std::int64_t* end() const { return values_ + size_; }
  [[nodiscard]] std::int64_t* begin() { return values_; }
  [[nodiscard]] std::int64_t* end() { return values_ + size_; }

  void push_back(Integer value) {
    if (size_ == max_rank) detail::refuse_rank();
    values_[size_++] = value;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (int axis = 0; axis < a.size_; ++axis) {
      if (a.values_[axis] != b.values_[axis]) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::int64_t place(std::int64_t axis) const {
    if (axis < -size_ || axis >= size_) detail::refuse_axis(axis, size_);
    return axis < 0 ? axis + size_ : axis;
  }

  int size_;
  std::int64_t values_[max_rank];
};

/// The distance between neighbours along each axis, in elements.
using Strides = Shape;

/// Which index moves fastest through memory: the last, as in C, or the first, as in Fortran.
enum class Order : std::uint8_t { row_major, column_major };
using enum Order;

/// The list as Python prints a tuple: "()", "(3,)", "(2, 3)".
[[nodiscard]] std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// A choice of axes: `1`, `{0, -1}` or a container. Left out, it means every axis.
class Axes {
 public:
  Axes() = default;
  Axes(std::initializer_list<Integer> axes) : list_(axes), all_(false) {}
  template <class T>
    requires detail::WholeNumber<T> || detail::WholeNumbers<T>
  Axes(const T& axes) : list_(axes), all_(false) {}

  [[nodiscard]] bool all() const { return all_; }
  [[nodiscard]] const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = true;
};

}  // namespace ingot
