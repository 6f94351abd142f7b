// Compiled kernels, kept between processes.
//
// An entry is one file, named by the digest of its key: a line with the format's version and the
// digest of all that follows, then the key and the image. It is written under another name and
// renamed, so any number of processes need no lock. A fault of any kind is a miss.
#pragma once

#include <optional>
#include <string>

namespace ingot::runtime {

class DiskCache {
 public:
  /// Nothing if it is off, or if its folder cannot be made or is not the user's alone.
  static std::optional<DiskCache> open();

  /// Every key includes this build of Ingot.
  [[nodiscard]] std::optional<std::string> read(const std::string& key) const;
  void write(const std::string& key, const std::string& image) const;

 private:
  explicit DiskCache(std::string folder) : folder_(std::move(folder)) {}

  std::string folder_;
};

}  // namespace ingot::runtime
