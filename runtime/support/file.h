// A file descriptor, for the runtime's own files. None of these throws.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <string_view>

namespace ingot::runtime {

class File {
 public:
  File(const std::string& path, int flags, mode_t mode = 0666)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_open()) close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] bool write(std::string_view bytes, off_t position = 0) const {
    return is_open() &&
           pwrite(descriptor_, bytes.data(), bytes.size(), position) == std::ssize(bytes);
  }

 private:
  int descriptor_;
};

}  // namespace ingot::runtime
