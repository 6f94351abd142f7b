// One allocation, from which named arrays are carved.
#pragma once

#include <ingot/array.h>
#include <ingot/strided_view.h>

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

struct ArenaOptions {
  /// Left out, it is the default device; or the host, if the arena is pinned.
  std::optional<Device> device = {};
  /// Makes it host memory that this device copies at full speed, with no staging.
  std::optional<Device> pinned_for = {};
};

struct ArenaEntry {
  std::string name;
  DType dtype = float64;
  Shape shape;
  Strides strides;
  /// From the start of the arena. A workspace has a buffer of its own, and no offset.
  std::optional<std::size_t> byte_offset;
  /// What the name keeps: the array's bytes, or all that the workspace has grown to.
  std::size_t bytes = 0;
};

/// Its arrays are views of its memory, like borrows that must stay current, and keep that memory
/// alive. `eval_into` writes them. As with a container, only const calls are safe from many
/// threads.
class Arena {
 public:
  /// Every carved array starts at a multiple of this many bytes.
  static constexpr std::size_t alignment = 128;

  /// The memory starts as zeros.
  explicit Arena(std::size_t bytes, const ArenaOptions& options = {});
  Arena(Arena&& other) noexcept;
  Arena& operator=(Arena&& other) noexcept;
  ~Arena();

  [[nodiscard]] Device device() const;
  [[nodiscard]] std::size_t capacity() const;
  /// Where the last carved array ends.
  [[nodiscard]] std::size_t used() const;

  /// Takes the next free bytes. A name that is taken, or a lack of room, is an error.
  Array carve(std::string_view name, const Shape& shape, DType dtype, Order order = row_major);
  /// Memory of unspecified contents, which is the name's earlier memory if that is large enough.
  /// If not, it grows; arrays from before keep the old. A carved array's name is an error.
  Array workspace(std::string_view name, const Shape& shape, DType dtype, Order order = row_major);

  [[nodiscard]] bool contains(std::string_view name) const;
  /// A carved array, or a workspace as it was last asked for.
  Array at(std::string_view name) const;
  /// In the order in which they were made.
  [[nodiscard]] std::vector<ArenaEntry> entries() const;
  /// Any of the arena's bytes, carved or not. The offset must be a multiple of the element's size.
  Array view(std::size_t byte_offset, const Shape& shape, DType dtype,
             const Layout& layout = row_major) const;

  /// A new arena with the same bytes, which take one copy, and the same carved arrays.
  [[nodiscard]] Arena to(const ArenaOptions& options) const;
  [[nodiscard]] Arena to(Device device) const { return to(ArenaOptions{.device = device}); }
  /// Overwrites every byte, in one copy, as `eval_into` would. The two must be carved alike.
  void copy_from(const Arena& source);

 private:
  struct State;
  explicit Arena(std::unique_ptr<State> state);
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

/// Its size, then a line for each entry.
std::ostream& operator<<(std::ostream& out, const Arena& arena);

}  // namespace ingot
