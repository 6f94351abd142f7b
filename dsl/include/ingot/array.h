// The array: an immutable value, computed when it is first read.
#pragma once

#include <ingot/device.h>
#include <ingot/dtype.h>
#include <ingot/error.h>
#include <ingot/scalar.h>
#include <ingot/shape.h>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

// `Prepared::warm` must know whether a function's own code looks at a shape. So the library, whose
// functions mean the same at every size, is built to call twins of these members that go unnoticed.
#ifdef INGOT_UNNOTICED_SHAPES
#define INGOT_SHAPE_QUERY gnu::abi_tag("unnoticed")
#else
#define INGOT_SHAPE_QUERY
#endif

namespace ingot {

class Array;
class Index;

namespace runtime {
class Node;
}

namespace detail {
struct Access;
// A handle's word is its node's address, plus flags. See "dsl/core/node.h".
using Word = std::atomic<std::uintptr_t>;
inline constexpr std::uintptr_t captured_flag = 2;
[[nodiscard]] std::uintptr_t copy_handle(Word& source) noexcept;
/// The word that a captured handle gives up to another.
[[nodiscard]] std::uintptr_t move_captured(std::uintptr_t word) noexcept;
void release(std::uintptr_t word) noexcept;
/// Releases the node of a handle that is given another value.
void supersede(std::uintptr_t word) noexcept;

/// False, but only once a template is used. It lets a common slip fail with its own message.
template <class>
inline constexpr bool is_meant = false;
}  // namespace detail

/// An argument that may be an array or a host number. It refers to the array for the call only, and
/// an elementwise function empties an array that is given up to it.
class Operand {
 public:
  Operand(const Array& array) : array_(&array) {}
  Operand(Array&& array) : array_(&array), given_up_(&array) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& number) : scalar_(number) {}
  /// A copy never empties the array, so an `Operand` parameter can be passed on many times.
  Operand(const Operand& other) : array_(other.array_), scalar_(other.scalar_) {}
  Operand& operator=(const Operand& other) {
    if (this == &other) return *this;
    array_ = other.array_;
    given_up_ = nullptr;
    scalar_ = other.scalar_;
    return *this;
  }

  /// The array, or null for a number.
  [[nodiscard]] const Array* array() const { return array_; }
  [[nodiscard]] const Scalar& scalar() const { return scalar_; }

 private:
  friend struct detail::Access;

  const Array* array_ = nullptr;
  Array* given_up_ = nullptr;
  Scalar scalar_ = 0;
};

/// A handle on a value. Copies share it, and nothing done through one shows through another.
class [[nodiscard]] Array {
 public:
  /// An array with no value. It can be assigned or destroyed; any other use throws.
  Array() = default;
  Array(const Array& other) noexcept : word_(detail::copy_handle(other.word_)) {}
  Array(Array&& other) noexcept : word_(other.exchange(0)) {
    if ((word() & detail::captured_flag) != 0) exchange(detail::move_captured(word()));
  }
  Array& operator=(Array other) & noexcept {
    if (const std::uintptr_t old = exchange(other.exchange(0))) detail::supersede(old);
    return *this;
  }
  ~Array() {
    if (word() != 0) detail::release(word());
  }

  [[nodiscard, INGOT_SHAPE_QUERY]] Shape shape() const;
  [[nodiscard]] int ndim() const;
  /// The number of elements.
  [[nodiscard, INGOT_SHAPE_QUERY]] std::int64_t size() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;

  /// The array's own elements times their size.
  [[nodiscard, INGOT_SHAPE_QUERY]] std::size_t bytes() const;
  /// The size of the buffer that the array keeps alive. Evaluates.
  [[nodiscard]] std::size_t allocated() const;
  /// The layout in that buffer, in elements. Both evaluate.
  [[nodiscard]] Strides strides() const;
  [[nodiscard]] std::int64_t offset() const;
  /// Whether the elements lie in that order with no gaps. Evaluates.
  [[nodiscard]] bool is_contiguous(Order order = row_major) const;
  /// False for any view, even a full slice, and for borrowed or arena memory. Evaluates.
  [[nodiscard]] bool is_owner() const;

  /// The same values on another device. The two share their copies, so going back is free.
  /// Evaluates.
  Array to(Device device) const;

  /// Ends a borrow, by copying its memory. Its views and pending expressions move to the copy too.
  /// An array of an arena leaves the arena in the same way. A pending array is evaluated.
  void make_private();

  /// NumPy's indexing: each is an integer, a `Slice`, `newaxis`, `ellipsis`, an integer array or a
  /// bool mask. A mask decides the shape, so it is evaluated.
  template <class Entry = Index, std::convertible_to<Entry>... Indices>
  Array operator()(const Indices&... indices) const {
    const std::initializer_list<Entry> list{Entry(indices)...};
    return (*this)(std::span<const Entry>(list.begin(), list.size()));
  }
  Array operator()(std::span<const Index> indices) const;

  /// NumPy's `x[indices] = value`. Only this handle changes, and not if the call throws. The value
  /// broadcasts, and may not be of a higher kind than the array. Like `+=`, it is refused on
  /// writable borrowed or arena memory, unless the handle is a copy of another.
  void set(std::initializer_list<Index> indices, const Operand& value) &;
  void set(std::span<const Index> indices, const Operand& value) &;
  void set(const Index& index, const Operand& value) &;

  /// The only element. It is an error if `T` cannot hold its value exactly. Evaluates.
  template <Element T>
  [[nodiscard]] T item() const {
    T value{};
    read_item(&value, dtype_of<T>);
    return value;
  }

  /// Every element in row-major order. `T` must match the dtype. Evaluates.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, unsigned char, T>> values;
    check_type("to_vector", dtype_of<T>);
    try {
      values.resize(size());
    } catch (const std::bad_alloc&) {
      throw MemoryError("to_vector: the host has no memory for shape " + to_string(shape()));
    }
    to_host(values.data(), bytes());
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// Writes every element in row-major order to `out`, which holds `bytes()` bytes. Evaluates.
  void to_host(void* out, std::size_t out_bytes) const;

  // The operators are those of <ingot/elementwise.h>. `%` is Python's and `/` is true division.
  // A compound assignment keeps the array's shape and type, and refuses to change kind.
#define INGOT_OPERATOR(symbol) friend Array operator symbol(Operand a, Operand b);
#define INGOT_COMPOUND(symbol) \
  INGOT_OPERATOR(symbol)       \
  Array& operator symbol## = (const Operand& other) &;
  // clang-format off
  INGOT_COMPOUND(+) INGOT_COMPOUND(-) INGOT_COMPOUND(*) INGOT_COMPOUND(/) INGOT_COMPOUND(%)
  INGOT_COMPOUND(&) INGOT_COMPOUND(|) INGOT_COMPOUND(^) INGOT_COMPOUND(<<) INGOT_COMPOUND(>>)
  INGOT_OPERATOR(==) INGOT_OPERATOR(!=) INGOT_OPERATOR(<) INGOT_OPERATOR(<=)
  INGOT_OPERATOR(>) INGOT_OPERATOR(>=)
#undef INGOT_COMPOUND
#undef INGOT_OPERATOR
  friend Array operator+(Array x);
  friend Array operator-(Array x);
  friend Array operator~(Array x);
  friend Array operator!(Array x);
  // clang-format on

  // These two are slips.
  template <class T>
  void operator=(T&& /*value*/) && {  // NOLINT(*-assign-operator)
    static_assert(detail::is_meant<T>,
                  "a(i) = v would assign to a temporary array; write a.set(i, v)");
  }
  template <class T = void>
  explicit operator bool() const {
    static_assert(detail::is_meant<T>,
                  "an array is no condition; write (sum(a) > 1).item<bool>(), or use "
                  "select(condition, x, y)");
    return false;
  }

 private:
  friend struct detail::Access;
  void check_type(const char* caller, DType wanted) const;
  void read_item(void* out, DType wanted) const;

  [[nodiscard]] std::uintptr_t word() const { return word_.load(std::memory_order_relaxed); }
  std::uintptr_t exchange(std::uintptr_t next) {
    const std::uintptr_t old = word();
    word_.store(next, std::memory_order_relaxed);
    return old;
  }

  /// A trace flags the handles that it reads, which other threads may be reading too.
  mutable detail::Word word_ = 0;
};

// Without these, the slip of a conversion to bool would make the built-in && and || as good a match
// as Ingot's.
#define INGOT_LOGICAL(symbol)                                                         \
  Array operator symbol(Operand a, Operand b);                                        \
  template <std::convertible_to<Operand> A, std::convertible_to<Operand> B>           \
    requires std::same_as<std::remove_cvref_t<A>, Array> ||                           \
             std::same_as<std::remove_cvref_t<B>, Array>                              \
  Array operator symbol(A&& a, B&& b) {                                               \
    return operator symbol(Operand(std::forward<A>(a)), Operand(std::forward<B>(b))); \
  }
INGOT_LOGICAL(&&)
INGOT_LOGICAL(||)
#undef INGOT_LOGICAL

/// Computes the arrays now, in one plan, so that they share kernels. Reading does this by itself.
void eval(std::span<const Array> arrays);

template <std::same_as<Array>... Others>
void eval(const Array& first, const Others&... others) {
  if constexpr (sizeof...(others) == 0) {
    eval(std::span(&first, 1));
  } else {
    const Array all[] = {first, others...};
    eval(all);
  }
}

}  // namespace ingot
