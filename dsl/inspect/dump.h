// Seeing what would run, without the hardware and without allocating.
#pragma once

#include <ingot/dump.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::runtime {
class DumpDevice;
}

namespace ingot::dsl {

/// A device that only records what is evaluated on it. Reading a value from it is an error. Its
/// arrays may outlive it, so the device itself is kept, and serves a later dump.
class Dump {
 public:
  /// `target` names a back end's code, such as "x86".
  explicit Dump(std::string_view target);
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;
  ~Dump();

  [[nodiscard]] Device device() const;
  /// An evaluated array with no memory behind it.
  Array input(const Shape& shape, DType dtype, const Strides& strides) const;
  /// Every distinct evaluation so far, at that stage of compilation.
  [[nodiscard]] std::string render(Stage stage) const;
  /// The same after the pass of that name, or with "all" after each.
  [[nodiscard]] std::string render_after(std::string_view pass) const;

 private:
  runtime::DumpDevice* device_ = nullptr;
};

}  // namespace ingot::dsl
