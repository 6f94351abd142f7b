// What stands before the kernel: the pragmas, type names and helper functions that it uses.
#pragma once

#include <ingot/dtype.h>

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/c_family/dialect.h"

namespace ingot::c_family {

using Blanks = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// `text` with each `$name` of `blanks` replaced.
std::string fill(std::string_view text, Blanks blanks);

class Prelude {
 public:
  explicit Prelude(const Dialect& dialect) : dialect_(dialect) { pragma(dialect.pragma); }

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

  /// Each of these adds what is not yet there. An empty text adds nothing.
  void pragma(std::string_view line);
  void define(std::string_view definition);
  std::string type(DType type);
  std::string vector(DType element, int count);

  [[nodiscard]] std::string text() const;

 private:
  const Dialect& dialect_;
  std::set<std::string_view> pragmas_;
  std::set<DType> integers_;
  std::vector<std::string> definitions_;
};

}  // namespace ingot::c_family
