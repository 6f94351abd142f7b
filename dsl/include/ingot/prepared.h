// Functions that are traced once for each signature, and then replayed with no graph.
#pragma once

#include <ingot/array.h>
#include <ingot/program.h>
#include <ingot/strided_view.h>

#include <ingot/callable.h>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace ingot {

namespace detail {
class Replayer;
}

/// An array, a number or host memory, for one call. It refers to what it is made from.
class Argument {
 public:
  Argument(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  Argument(const T& number) : number_(number) {}
  template <class T>
  Argument(const StridedView<T>& view)
      : Argument(view.data(), view.dtype(), {view.window_.shape.begin(), view.window_.shape.end()},
                 view.window_.strides.begin(), std::is_const_v<T>) {}
  /// A span, a vector or an array.
  template <class R, class T = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>>
    requires detail::SpannableMemory<R&> && detail::MaybeConstElement<T>
  Argument(R&& range)
      : data_(std::data(range)),
        length_(static_cast<std::int64_t>(std::size(range))),
        rank_(1),
        dtype_(dtype_of<std::remove_const_t<T>>),
        read_only_(std::is_const_v<T>) {}
  /// Host memory of any type, with a stride in elements for each axis.
  Argument(const void* data, DType dtype, std::span<const std::int64_t> shape,
           const std::int64_t* strides, bool read_only)
      : data_(data),
        shape_(shape.data()),
        strides_(strides),
        rank_(static_cast<int>(shape.size())),
        dtype_(dtype),
        read_only_(read_only) {}

 private:
  friend class detail::Replayer;

  const Array* array_ = nullptr;
  std::optional<Scalar> number_;
  const void* data_ = nullptr;
  /// Null for one dense axis of `length_` elements.
  const std::int64_t* shape_ = nullptr;
  const std::int64_t* strides_ = nullptr;
  std::int64_t length_ = 0;
  int rank_ = 0;
  DType dtype_ = bool_;
  bool read_only_ = true;
};

/// An argument or a destination as `warm` needs it, with no memory.
struct ArgumentSpec {
  /// For a number: bool, int64, uint64, float32, float64, complex64 or complex128.
  DType dtype = float64;
  /// Nothing for a number.
  std::optional<Shape> shape = {};
  Layout layout = row_major;
  /// An axis that may have any extent up to the one in `shape`. Such axes that go up to the same
  /// extent always have the same.
  std::optional<int> variable_axis = {};
  /// For a destination: the argument that is the same memory, and so gives the members above.
  std::optional<int> in_place_of = {};
  /// Instead of `variable_axis`: a name for each axis that may vary, and "" for each other. Axes
  /// with one name always have the same extent.
  std::vector<std::string> sizes = {};
};

struct CompileOptions {
  /// Left out, it is the default device when `compile` is called.
  std::optional<Device> device = {};
  /// Keeps CPU kernels on the calling thread, whatever their size.
  bool single_thread = false;
};

/// Any threads may call it at once. A copy shares the code, and has scratch memory of its own.
class Prepared {
 public:
  using Body = std::function<std::vector<Array>(std::span<const Array> arguments)>;

  /// For any number of arguments and results. See `compile`.
  explicit Prepared(Body body, const CompileOptions& options = {});
  Prepared(const Prepared& other);
  Prepared(Prepared&& other) noexcept;
  Prepared& operator=(Prepared other) noexcept;
  ~Prepared();

  /// The results, in new row-major arrays.
  [[nodiscard]] std::vector<Array> operator()(std::span<const Argument> arguments);
  [[nodiscard]] std::vector<Array> operator()(std::initializer_list<Argument> arguments) {
    return (*this)(std::span(arguments));
  }

  /// Writes the results to host memory, or to views of borrows or arenas. They convert and
  /// broadcast as in `eval_into`. A destination may overlap the arguments, but not another
  /// destination. For a signature that it has seen, this compiles and allocates nothing; with only
  /// host memory and numbers, on the calling thread, it also takes no lock and makes no system
  /// call.
  void into(std::span<const Argument> destinations, std::span<const Argument> arguments);
  void into(std::initializer_list<Argument> destinations,
            std::initializer_list<Argument> arguments) {
    into(std::span(destinations), std::span(arguments));
  }

  /// Traces, compiles and allocates ahead of the calls. Destinations that are left out are
  /// row-major, and apart from the arguments.
  void warm(const std::vector<ArgumentSpec>& arguments,
            const std::vector<ArgumentSpec>& destinations = {});
  /// Makes a call with a signature that it has not seen an error. `warm` still adds them.
  void refuse_new_signatures(bool refuse = true);
  [[nodiscard]] std::size_t signatures() const;

 private:
  friend class detail::Replayer;

  [[nodiscard]] detail::Replayer& replayer() const;

  std::unique_ptr<detail::Replayer> replayer_;
};

/// `f` takes up to 16 arrays or a vector, and returns an array, or a tuple, pair or vector of them.
/// A number arrives as an array of rank 0 that promotes as a number does. What `f` captures is a
/// constant. Reading a value, or drawing from the default generator, is an error while it is
/// traced.
template <class F>
  requires(!std::is_same_v<F, Program>)
[[nodiscard]] Prepared compile(F f, const CompileOptions& options = {}) {
  return Prepared(detail::array_function(std::move(f)), options);
}

/// The same for a program, whose inputs `names` are the arguments.
[[nodiscard]] Prepared compile(const Program& program, std::vector<std::string> names,
                               const CompileOptions& options = {},
                               std::vector<Program::Input> constants = {});

}  // namespace ingot
