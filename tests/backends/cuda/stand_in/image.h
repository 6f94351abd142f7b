// What the stand-in's compiler hands to its driver in place of a cubin or PTX.
#pragma once

#include <iomanip>
#include <optional>
#include <sstream>
#include <string>

namespace stand_in {

struct Image {
  static constexpr const char* magic = "stand-in";

  bool is_ptx = false;
  int architecture = 0;
  std::string kernel;
  /// From `__launch_bounds__`.
  unsigned most_threads = 1024;
  /// The shared object that holds the kernel as host code.
  std::string path;

  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out << magic << ' ' << is_ptx << ' ' << architecture << ' ' << kernel << ' ' << most_threads
        << ' ' << std::quoted(path) << '\n';
    return out.str();
  }

  static std::optional<Image> parse(const char* text) {
    std::istringstream in(text);
    std::string first;
    Image image;
    in >> first >> image.is_ptx >> image.architecture >> image.kernel >> image.most_threads >>
        std::quoted(image.path);
    return in && first == magic ? std::optional(image) : std::nullopt;
  }
};

}  // namespace stand_in
