// Finding the name that a misspelt one was meant to be.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ingot::dynamic {

class Speller {
 public:
  explicit Speller(std::string_view written);

  /// Of equally near candidates the first wins.
  void consider(std::string_view candidate);

  /// "; did you mean 'name'?", or nothing when no candidate came near.
  [[nodiscard]] std::string suggestion() const;

 private:
  std::string_view written_;
  std::string nearest_;
  std::size_t distance_;
};

}  // namespace ingot::dynamic
