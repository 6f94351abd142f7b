// Seeing what would run, without the hardware and without allocating.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace ingot::runtime {
class Recorder;
}

namespace ingot::dsl {

enum class Stage : std::uint8_t { graph, dot, plan, kernel, source, assembly };

/// A device that only records what is evaluated on it. Reading a value from it is an error. It must
/// outlive its arrays.
class Recording {
 public:
  /// `target` names a back end's code, such as "x86".
  explicit Recording(std::string_view target);
  ~Recording();

  [[nodiscard]] Device device() const;
  /// An evaluated array with no memory behind it.
  Array input(const Shape& shape, DType dtype, const Strides& strides) const;
  /// Every distinct evaluation so far, at that stage of compilation.
  [[nodiscard]] std::string render(Stage stage) const;

 private:
  std::unique_ptr<runtime::Recorder> recorder_;
};

}  // namespace ingot::dsl
