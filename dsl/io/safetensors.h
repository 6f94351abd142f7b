// The safetensors format: the length of a header in 8 bytes, the header in JSON, and the elements
// of each array, row-major and little-endian, with no gaps.
#pragma once

#include <ingot/io.h>

#include <map>
#include <optional>

#include "dsl/io/file.h"

namespace ingot::io {

class SafetensorsFile {
 public:
  struct Entry {
    Shape shape;
    /// The format's name for it, which may be of a type that Ingot lacks.
    std::string type;
    /// From the start of the file.
    std::uint64_t begin;
    std::uint64_t end;
  };

  /// Reads the header, and checks it against the file.
  explicit SafetensorsFile(const std::string& path);

  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const { return metadata_; }
  /// Throws if Ingot lacks it.
  [[nodiscard]] DType dtype_of(const std::string& name) const;
  [[nodiscard]] Array read(const std::string& name, Device device) const;
  [[nodiscard]] std::map<std::string, Array> read_all(const SafetensorsOptions& options) const;

 private:
  void check_spans() const;
  [[noreturn]] void refuse(const std::string& name, std::string_view reason) const;

  InputFile file_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> metadata_;
};

/// Throws unless the format has the array's type.
void check_safetensors(const Array& x);
void write_safetensors(OutputFile& file, const std::map<std::string, Array>& arrays,
                       const std::map<std::string, std::string>& metadata);

}  // namespace ingot::io
