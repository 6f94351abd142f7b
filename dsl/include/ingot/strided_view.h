// A typed window on host memory that somebody else owns: a pointer, extents and strides.
#pragma once

#include <ingot/dtype.h>
#include <ingot/error.h>
#include <ingot/index.h>
#include <ingot/shape.h>
#include <ingot/strided_iterator.h>

#include <concepts>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ingot {

class Argument;

/// How elements lie in memory: `row_major`, `column_major`, or strides such as `{1, pitch}`.
class Layout {
 public:
  Layout(Order order = row_major) : order_(order) {}
  Layout(std::initializer_list<Integer> strides) : strides_(strides) {}
  template <detail::WholeNumbers T>
  Layout(const T& strides) : strides_(strides) {}

  /// Throws unless there is a stride for each axis, and addresses can span them.
  [[nodiscard]] Strides strides_for(const Shape& shape) const;

 private:
  Order order_ = row_major;
  std::optional<Strides> strides_;
};

namespace detail {

/// A `StridedView` without its type.
struct Window {
  Window() = default;
  Window(const void* data, DType dtype, const Shape& shape, const Layout& layout);

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_contiguous(Order order) const;
  void require_contiguous() const;
  [[nodiscard]] Window slice(std::span<const Index> indices) const;
  [[noreturn]] void refuse_index(std::span<const std::int64_t> index) const;
  [[nodiscard]] std::string text() const;
  friend bool operator==(const Window&, const Window&) = default;

  const void* data = nullptr;
  DType dtype = bool_;
  Shape shape = {0};
  Strides strides = {1};
};

std::ostream& operator<<(std::ostream& out, const Window& window);

template <class T>
concept MaybeConstElement = Element<std::remove_const_t<T>>;

/// A matrix, map or block of Eigen's, found without including it. A temporary must not own its
/// data.
template <class M, class Plain = std::remove_cvref_t<M>>
concept EigenMemory = requires(M matrix) {
  matrix.data();
  matrix.rowStride();
  matrix.colStride();
  requires std::is_lvalue_reference_v<M> || !std::same_as<Plain, typename Plain::PlainObject>;
};

/// A span, or a container that will outlive the statement.
template <class R>
concept SpannableMemory = !requires(R matrix) { matrix.rowStride(); } && requires(R range) {
  std::span(static_cast<R&&>(range));
  requires !std::is_const_v<std::remove_reference_t<R>> || std::is_lvalue_reference_v<R>;
};

}  // namespace detail

/// `T` may be const. Like a span, a view is a value whose constness is not its elements'.
template <detail::MaybeConstElement T>
class StridedView {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using iterator = StridedIterator<T>;

  /// No elements.
  StridedView() { window_.dtype = dtype(); }
  /// `data` is the element whose indices are all 0. Strides may be negative or 0.
  StridedView(T* data, const Shape& shape, const Layout& layout = row_major)
      : window_(data, dtype(), shape, layout) {}
  /// Of a `std::span`, a `std::vector` or an array.
  template <detail::SpannableMemory R>
  explicit StridedView(R&& range) : StridedView(std::data(range), std::size(range)) {}
  /// Of an Eigen map, matrix or block. One that is a vector by its type has one axis.
  template <detail::EigenMemory M>
  explicit StridedView(M&& matrix)
      : StridedView(std::remove_cvref_t<M>::IsVectorAtCompileTime
                        ? StridedView(matrix.data(), matrix.size(), {matrix.innerStride()})
                        : StridedView(matrix.data(), {matrix.rows(), matrix.cols()},
                                      {matrix.rowStride(), matrix.colStride()})) {}
  template <class U>
    requires(std::same_as<const U, T> && !std::same_as<U, T>)
  StridedView(const StridedView<U>& other)
      : StridedView(other.data(), other.shape(), other.strides()) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(const_cast<void*>(window_.data)); }
  [[nodiscard]] static constexpr DType dtype() { return dtype_of<value_type>; }
  [[nodiscard]] Shape shape() const { return window_.shape; }
  [[nodiscard]] Strides strides() const { return window_.strides; }
  [[nodiscard]] int ndim() const { return window_.shape.size(); }
  [[nodiscard]] std::int64_t size() const { return window_.size(); }
  /// The elements times their size, without any padding.
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }
  /// Whether `memcpy(out, data(), bytes())` gives the elements in that order.
  [[nodiscard]] bool is_contiguous(Order order = row_major) const {
    return window_.is_contiguous(order);
  }

  /// An element. There is an index for each axis; it is checked, and counts from the end if
  /// negative.
  template <detail::WholeNumber... Indices>
  T& operator()(Indices... indices) const {
    const std::initializer_list<std::int64_t> index = {Integer(indices)...};
    if (sizeof...(indices) != ndim()) window_.refuse_index(index);
    T* element = data();
    for (int axis = 0; const std::int64_t position : index) {
      const std::int64_t extent = window_.shape.begin()[axis];
      if (position < -extent || position >= extent) window_.refuse_index(index);
      element += (position < 0 ? position + extent : position) * window_.strides.begin()[axis++];
    }
    return *element;
  }

  /// NumPy's basic indexing: each is an integer, a `Slice`, `newaxis` or `ellipsis`.
  template <std::convertible_to<Index>... Indices>
  [[nodiscard]] StridedView slice(const Indices&... indices) const {
    const std::initializer_list<Index> list{Index(indices)...};
    return slice(std::span(list));
  }
  [[nodiscard]] StridedView slice(std::span<const Index> indices) const {
    StridedView part;
    part.window_ = window_.slice(indices);
    return part;
  }

  /// Random-access iterators. They are valid while this view is, so a temporary has none.
  [[nodiscard]] iterator begin(Order order = row_major) const& {
    return {data(), window_.shape, window_.strides, order, 0};
  }
  [[nodiscard]] iterator end(Order order = row_major) const& {
    return {data(), window_.shape, window_.strides, order, size()};
  }
  void begin(Order order = row_major) const&& = delete;
  void end(Order order = row_major) const&& = delete;

  /// The view with its axes reversed, whose iterators visit this one in column-major order.
  [[nodiscard]] StridedView transposed() const {
    StridedView result = *this;
    for (int axis = 0; axis < ndim(); ++axis) {
      result.window_.shape[axis] = window_.shape[-1 - axis];
      result.window_.strides[axis] = window_.strides[-1 - axis];
    }
    return result;
  }
  /// A range of the elements in that order.
  [[nodiscard]] StridedView elements(Order order) const {
    return order == row_major ? *this : transposed();
  }

  /// The memory itself. Throws unless it is contiguous in one order or the other.
  [[nodiscard]] std::span<T> span() const {
    window_.require_contiguous();
    return {data(), static_cast<std::size_t>(size())};
  }
  [[nodiscard]] std::vector<value_type> to_vector(Order order = row_major) const {
    return std::vector<value_type>(begin(order), end(order));
  }
  /// As a `Map<Matrix, 0, Stride<Dynamic, Dynamic>>` of Eigen's. Throws unless there are two axes.
  template <class Map>
  [[nodiscard]] Map to_eigen() const {
    if (ndim() != 2)
      throw ShapeError("to_eigen: shape " + ingot::to_string(shape()) + " is not a matrix's");
    const int inner = Map::IsRowMajor ? 1 : 0;
    return Map(data(), window_.shape[0], window_.shape[1],
               {window_.strides[1 - inner], window_.strides[inner]});
  }

  /// Views are equal if their pointers, shapes and strides are. `std::ranges::equal` compares
  /// elements.
  friend bool operator==(const StridedView&, const StridedView&) = default;
  void swap(StridedView& other) noexcept { std::swap(window_, other.window_); }
  friend void swap(StridedView& a, StridedView& b) noexcept { a.swap(b); }

  /// Such as "float32 view at 0x5000, shape (2, 3), strides (1, 4)". `borrow(view)` prints values.
  friend std::string to_string(const StridedView& view) { return view.window_.text(); }
  friend std::ostream& operator<<(std::ostream& out, const StridedView& view) {
    return out << view.window_;
  }

 private:
  friend class Argument;

  detail::Window window_;
};

template <detail::SpannableMemory R>
StridedView(R&& range) -> StridedView<std::remove_pointer_t<decltype(std::data(range))>>;
template <detail::EigenMemory M>
StridedView(M&& matrix) -> StridedView<std::remove_pointer_t<decltype(matrix.data())>>;

}  // namespace ingot
