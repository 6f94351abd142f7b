// What a Python array holds. Most have just a value. One that has views, or is one, has a cell too.
// Everything here needs the GIL.
#pragma once

#include <memory>

#include "dsl/python/cell.h"

namespace ingot::python {

class Object : Cell::Memo {
 public:
  /// The result of an operation. One of rank 0 stands for a scalar of NumPy's.
  explicit Object(Array result);
  /// A view of all of some borrowed memory.
  Object(Array lent, Memory memory);
  /// A view of `base`, whose elements are `value` for now.
  Object(Object& base, const Window& window, Array value, bool writable);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  /// A scalar has no views, and `+=` on it gives another.
  bool is_scalar = false;
  bool is_writable = true;

  /// The elements. If they are in lent memory, they are a view of it.
  [[nodiscard]] Array peek();
  /// The same for use in an expression, which must not see shared memory change.
  [[nodiscard]] Array operand();

  [[nodiscard]] Memory memory();
  [[nodiscard]] Window window();
  /// Whether it is the view of `base` at that window.
  [[nodiscard]] bool is_view_at(const Object& base, const Window& window) const;
  /// Whether the two are views of the same array, or both of lent memory.
  [[nodiscard]] bool is_related_to(Object& other);
  /// False only if they share no element.
  [[nodiscard]] bool may_overlap(Object& other);
  /// Whether its axes lie in any order but row-major.
  [[nodiscard]] bool is_turned() const { return is_turned_; }
  /// Whether it is known to be row-major, at offset 0.
  [[nodiscard]] bool is_plain() const { return window_ == nullptr; }
  /// Of a new array.
  void lay_out(const Window& window);
  void link(Link link);

  /// Whether an update of all of it costs no more than that of a part does.
  [[nodiscard]] bool is_whole();
  /// Changes all of it, or a window within it. If that throws, nothing has changed.
  void update(const Change& change, const Window* part = nullptr);
  /// The same for the elements that `choose` takes from it, which must lie in lent host memory.
  /// No other element is written, since another thread may be using it.
  void update_scattered(const Change& choose, const Change& change);
  /// Throws if it may not be changed.
  void check_writable() const;

  /// Moves the elements to memory that another library may write to, unless they are there. They
  /// stay for as long as something refers to the memory of the result.
  [[nodiscard]] Array lend_out();

 private:
  Cell& cell();
  /// The last view of a cell needs only its own elements, and lets the rest go.
  void leave_if_last();

  std::shared_ptr<Cell> cell_;
  /// Null for a row-major one at offset 0.
  std::unique_ptr<Window> window_;
  bool is_turned_ = false;
  std::uint32_t born_in_;
};

/// Marks the time in which `compile` runs a function on this thread. Traces do not nest.
class Tracing {
 public:
  Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing();

  /// Whether the function read memory that may be different at its next call.
  [[nodiscard]] static bool has_read_lent_memory();
};

}  // namespace ingot::python
