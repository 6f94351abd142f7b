// What the Python arrays that are views of each other share. The library's arrays are values, so a
// write through one view replaces the cell's value by an update of it, and the others read that.
// Expressions made earlier refer to the old value, and keep it.
#pragma once

#include <functional>

#include "dsl/python/window.h"

namespace ingot::python {

enum class Memory : std::uint8_t {
  own,
  /// Another library's, which operations read when they are evaluated.
  borrowed,
  /// Memory that another library may change at any time, so operations read it at the call.
  shared,
};

/// From elements to the new ones, of the same type and shape.
using Change = std::function<Array(const Array& old)>;

class Object;

/// The place of elements that no window can describe, because a traced value chooses them or they
/// are read as another type.
struct Link {
  Object& base;
  std::function<Array(const Array& whole)> read;
  std::function<void(const Array& next)> write;
  /// The base's value when the elements were last read.
  Array seen;
  /// Whether they are all the base's elements, and have its window.
  bool is_same_memory = false;
};

class Cell {
 public:
  /// Lent memory has the window's own strides.
  // NOLINTNEXTLINE(modernize-pass-by-value): moving a window copies it.
  Cell(Array held, const Window& window, Memory memory = Memory::own)
      : held_(std::move(held)), window_(window), memory_(memory) {}

  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] const Window& window() const { return window_; }
  /// Counts the times that its value has been replaced.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// Null if it is lent, or a part of another array's.
  [[nodiscard]] const Array* own_value() const {
    return memory_ == Memory::own && link == nullptr ? &held_ : nullptr;
  }
  /// Whether that value, which is evaluated, has the window's strides.
  [[nodiscard]] bool lies_as_stored() const {
    const std::int64_t* stored = dsl::node_of(held_).placement()->strides.begin();
    for (int axis = 0; axis < window_.shape.size(); ++axis) {
      if (window_.shape.begin()[axis] > 1 && window_.strides.begin()[axis] != stored[axis])
        return false;
    }
    return true;
  }
  /// That value, to be written where it lies.
  [[nodiscard]] Array& release_views() {
    for (Memo* memo : memos_) *memo = {};
    memos_.clear();
    ++version_;
    return held_;
  }

  [[nodiscard]] Array read(const Window& window) const;
  /// The same, but both parts of complex elements.
  [[nodiscard]] Array read_elements(Window window) const;
  /// Whether it has written. It has not if another thread came between.
  [[nodiscard]] bool try_write(const Window& window, const Change& change);
  /// See `Object::update_scattered`.
  void scatter(const Window& window, const Change& choose, const Change& change) const;

  /// The array that the others were made from, while it lives.
  Object* owner = nullptr;
  /// Null unless its value is a part of another array's.
  std::unique_ptr<Link> link;
  /// Reads that part again, if the other array has changed.
  void follow_link(const Array& whole);

  /// Puts the elements in memory that nothing else reads, for another library to share.
  void lend_out();
  /// Ends a link whose base has been lent out, and holds these elements in that memory.
  void join_loan(Array lent, Memory memory);
  /// Undoes a loan, if the other library has let go.
  void take_back();

  /// Where views keep what they have read. All are emptied when it goes out of date, so that no
  /// view keeps an update from overwriting the old buffer.
  struct Memo {
    Array value;
    /// In the cell's list, if it is there.
    int position = -1;
  };
  void remember(Memo& memo);
  void forget(Memo& memo);
  [[nodiscard]] const std::vector<Memo*>& memos() const { return memos_; }

 private:
  void replace(Array held, const Window& window);

  Array held_;
  Window window_;
  Memory memory_;
  std::uint64_t version_ = 0;
  /// While the memory is lent out, the ordinary array that lies in it.
  std::optional<Array> owner_;
  std::vector<Memo*> memos_;
};

}  // namespace ingot::python
