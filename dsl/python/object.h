// What a Python array holds. Most have just a value. One that has views, or is one, has a cell too.
// Everything here needs the GIL.
#pragma once

#include <algorithm>
#include <memory>

#include "dsl/python/cell.h"

namespace ingot::python {

class Deferral;

class Object : Cell::Memo {
 public:
  /// The result of an operation. One of rank 0 stands for a scalar of NumPy's.
  explicit Object(Array result);
  /// A view of all of some borrowed memory.
  Object(Array lent, Memory memory);
  /// A view of `base`, whose elements are `value` for now.
  Object(Object& base, const Window& window, Array value, bool writable);
  /// A view of an evaluated `base`, which it reads when it is first used. The offset counts from
  /// the base's.
  Object(Object& base, const Window& window);
  /// A view of all that `view` is a part of.
  struct All {};
  Object(Object& view, All /*tag*/);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  /// A scalar has no views, and `+=` on it gives another.
  bool is_scalar = false;
  bool is_writable = true;
  /// Whether its strides have been told, and so must hold if its memory is lent.
  bool keeps_gaps = false;
  /// Whether it was asked for as a copy, and has not been written since.
  bool may_share_its_source = false;

  /// The elements. If they are in lent memory, they are a view of it.
  [[nodiscard]] Array peek();
  /// The same for use in an expression, which must not see shared memory change.
  [[nodiscard]] Array operand();

  /// The value that it is all or a part of, if that is in memory of Ingot's own. Otherwise null.
  [[nodiscard]] const Array* whole_value() const {
    return cell_ != nullptr ? cell_->own_value() : deferral_ == nullptr ? &value : nullptr;
  }
  [[nodiscard]] jit::Extents shape() {
    take_chosen();
    return held_shape();
  }
  [[nodiscard]] bool has_views() const { return cell_ != nullptr && cell_.use_count() > 1; }
  [[nodiscard]] int rank() const {
    return deferral_ != nullptr ? 1 : static_cast<int>(held_shape().size());
  }

  /// Null unless it is a choice by a mask that has been put off: see "deferred.h".
  [[nodiscard]] const Deferral* deferral() const { return deferral_.get(); }
  /// What it then has for each element of the mask.
  [[nodiscard]] const Array& everywhere() const { return value; }
  /// Of one that is new, or deferred already.
  void defer(Array everywhere, std::shared_ptr<const Deferral> deferral) {
    value = std::move(everywhere);
    deferral_ = std::move(deferral);
  }

  /// Where its elements lie in the buffer of that value, whose evaluated node this is, from the
  /// first of that. False unless the value lies as NumPy's would.
  bool find_site(const dsl::Node& whole, jit::Extents& shape, const std::int64_t*& strides,
                 std::int64_t& offset) const {
    if (cell_ == nullptr) {
      shape = whole.shape();
      strides = whole.placement()->strides.begin();
      return true;
    }
    shape = window_->shape;
    strides = window_->strides.begin();
    offset = window_->offset - cell_->window().offset;
    return window_->part == Window::Part::whole && cell_->lies_as_stored();
  }
  [[nodiscard]] bool is_evaluated() const {
    return whole_value() != nullptr && dsl::node_of(*whole_value()).placement() != nullptr;
  }
  /// Whether those strides are its window's.
  [[nodiscard]] bool lies_by(jit::Extents strides) const {
    return window_ != nullptr ? std::ranges::equal(window_->strides, strides)
                              : std::ranges::equal(jit::row_major_strides(held_shape()), strides);
  }
  /// That value, once no view holds what it has read of it.
  [[nodiscard]] Array& release_views() { return cell_ == nullptr ? value : cell_->release_views(); }
  /// Of a scalar that Python has let go of. It fails if an expression still reads its number.
  bool try_to_become(runtime::Device& device, DType type, std::uint64_t bits) {
    if (cell_ != nullptr || !is_scalar || detail::Access::is_marked(value) ||
        !dsl::node_of(value).try_to_become(device, type, bits))
      return false;
    is_writable = true;
    may_share_its_source = false;
    return true;
  }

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
  /// Whether some of its elements may be the same one, as a broadcast's are.
  [[nodiscard]] bool repeats_elements() const {
    return window_ != nullptr && !runtime::has_distinct_elements(window_->shape, window_->strides);
  }
  /// Whether it is known to be row-major, at offset 0.
  [[nodiscard]] bool is_plain() const { return window_ == nullptr; }
  /// The array whose views it is among, which may be itself. Null if that one is gone.
  [[nodiscard]] Object* owner();
  /// Of one of its own views that has all of its elements.
  void take_place_of(Object& view);
  /// Writes can be allowed again only where this is what forbade them.
  void set_writable(bool allowed);
  /// Of a new array.
  void lay_out(const Window& window);
  void link(Link link);

  /// Whether an update of all of it costs no more than that of a part does.
  [[nodiscard]] bool is_whole();
  /// Changes all of it, or a window within it. If that throws, nothing has changed.
  void update(const Change& change, const Window* part = nullptr);
  /// One attempt at that. `change` may release the GIL, and if another thread has then come
  /// between, this changes nothing and returns false.
  [[nodiscard]] bool try_update(const Change& change, const Window* part = nullptr);
  /// The same for the elements that `choose` takes from it, which must lie in lent host memory.
  /// No other element is written, since another thread may be using it.
  void update_scattered(const Change& choose, const Change& change);
  /// If it `may_share_its_source`, this gives it memory of its own, in the order of its window.
  void make_own_copy();
  /// Throws if it may not be changed.
  void check_writable() const;

  /// Moves the elements to memory that another library may write to, unless they are there. They
  /// stay for as long as something refers to the memory of the result.
  [[nodiscard]] Array lend_out();

 private:
  [[nodiscard]] jit::Extents held_shape() const {
    return cell_ == nullptr ? dsl::node_of(value).shape() : jit::Extents(window_->shape);
  }
  /// Ends a deferral, if there is one.
  void take_chosen() {
    while (deferral_ != nullptr) try_to_take_chosen();
  }
  void try_to_take_chosen();
  Cell& cell();
  /// The last view of a cell needs only its own elements, and lets the rest go. One that repeats
  /// elements stays, since it could not be the base of other views.
  void leave_if_last();

  std::shared_ptr<Cell> cell_;
  /// Null for a row-major one at offset 0.
  std::unique_ptr<Window> window_;
  /// It has no cell and no window meanwhile.
  std::shared_ptr<const Deferral> deferral_;
  bool is_turned_ = false;
  bool was_writable_ = false;
  std::uint32_t born_in_;
};

/// Marks the time in which this thread runs a function on placeholders.
class Tracing {
 public:
  Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing();

  /// Whether the function read memory that may be different at its next call.
  [[nodiscard]] static bool has_read_lent_memory();

 private:
  std::uint32_t outer_;
};

}  // namespace ingot::python
