// The iterator of a `StridedView`.
#pragma once

#include <ingot/shape.h>

#include <compare>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace ingot {

/// A step along the fastest axis is an addition. Any other move finds the element by division.
template <class T>
class StridedIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::int64_t;
  using pointer = T*;
  using reference = T&;

  StridedIterator() = default;
  /// It refers to the shape and the strides.
  StridedIterator(T* data, const Shape& shape, const Strides& strides, Order order,
                  std::int64_t position)
      : data_(data),
        shape_(&shape),
        strides_(&strides),
        order_(order),
        step_(shape.empty() ? 0 : strides[axis(0)]) {
    *this += position;
  }

  T& operator*() const { return data_[offset_]; }
  T* operator->() const { return data_ + offset_; }
  T& operator[](std::int64_t distance) const { return *(*this + distance); }

  StridedIterator& operator+=(std::int64_t distance) {
    position_ += distance;
    offset_ = left_in_row_ = 0;
    std::int64_t rest = position_;
    for (int k = 0; k < shape_->size() && (*shape_)[axis(k)] > 0; ++k) {
      const std::int64_t extent = (*shape_)[axis(k)];
      if (k == 0) left_in_row_ = extent - 1 - rest % extent;
      offset_ += rest % extent * (*strides_)[axis(k)];
      rest /= extent;
    }
    return *this;
  }
  StridedIterator& operator-=(std::int64_t distance) { return *this += -distance; }
  StridedIterator& operator++() {
    if (left_in_row_ == 0) return *this += 1;
    --left_in_row_;
    ++position_;
    offset_ += step_;
    return *this;
  }
  StridedIterator& operator--() { return *this += -1; }
  StridedIterator operator++(int) {
    const StridedIterator before = *this;
    ++*this;
    return before;
  }
  StridedIterator operator--(int) {
    const StridedIterator before = *this;
    --*this;
    return before;
  }

  friend StridedIterator operator+(StridedIterator at, std::int64_t distance) {
    return at += distance;
  }
  friend StridedIterator operator+(std::int64_t distance, StridedIterator at) {
    return at += distance;
  }
  friend StridedIterator operator-(StridedIterator at, std::int64_t distance) {
    return at -= distance;
  }
  friend std::int64_t operator-(const StridedIterator& a, const StridedIterator& b) {
    return a.position_ - b.position_;
  }
  friend bool operator==(const StridedIterator& a, const StridedIterator& b) {
    return a.position_ == b.position_;
  }
  friend std::strong_ordering operator<=>(const StridedIterator& a, const StridedIterator& b) {
    return a.position_ <=> b.position_;
  }

 private:
  /// Counted from the fastest.
  [[nodiscard]] int axis(int k) const { return order_ == row_major ? -1 - k : k; }

  T* data_ = nullptr;
  const Shape* shape_ = nullptr;
  const Strides* strides_ = nullptr;
  Order order_ = row_major;
  std::int64_t step_ = 0;
  std::int64_t position_ = 0;
  std::int64_t offset_ = 0;
  std::int64_t left_in_row_ = 0;
};

}  // namespace ingot
