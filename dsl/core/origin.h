// Which line of the user's program is calling Ingot. It is slow, and only checking asks.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace ingot::dsl {

struct Origin {
  /// Such as "model.cc:12". Without debugging information it names the user's function.
  std::string place = {};
  /// The function of Ingot's that the user called, if that can be told.
  std::string function = {};
  /// Where that call returns to. It is 0 unless the caller is compiled code.
  std::uintptr_t call = 0;
};

Origin current_origin();

/// An interpreter's way to tell its line. It gives nothing on a thread that runs none of its code.
inline constinit std::string (*interpreter_place)() = nullptr;

/// While it lives, it tells the thread's place, unless `place` gives nothing.
class PlaceScope {
 public:
  enum class Teller : std::uint8_t {
    interpreter,
    /// A body that is done again. It was recorded elsewhere, but is part of the call at hand.
    recording,
  };

  PlaceScope(Teller teller, std::function<std::string()> place);
  PlaceScope(const PlaceScope&) = delete;
  PlaceScope& operator=(const PlaceScope&) = delete;
  ~PlaceScope();

 private:
  friend Origin current_origin();

  Teller teller_;
  std::function<std::string()> place_;
  const PlaceScope* outer_;
};

}  // namespace ingot::dsl
