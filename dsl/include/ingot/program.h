// The text language: a subset of Python's syntax with NumPy's meaning. See docs/language.md.
#pragma once

#include <ingot/array.h>
#include <ingot/lifted.h>
#include <ingot/limits.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ingot {

namespace text {
struct Code;
}

/// A parsed program. Copies share it, and any number of threads may run it at once.
class Program {
 public:
  /// A value for one of the program's names: `{"x", array}`, `{"rate", 0.5}` or `{"f",
  /// Function(f)}`.
  struct Input {
    std::string name;
    std::variant<Array, Scalar, Function> value;
  };

  /// Parses `source`. Every error gives `source_name:line:column` and shows the line.
  explicit Program(std::string_view source, std::string_view source_name = {});

  /// The names that it may read before it assigns them, and that are not built in. They are in the
  /// order in which it first mentions them.
  [[nodiscard]] std::vector<std::string> inputs() const;

  /// Returns the program's last expression, or each item of it if it is a tuple. The results are
  /// pending, and a host number becomes an array of rank 0. An input may shadow a
  /// built-in name, and one that the program does not mention is ignored.
  [[nodiscard]] std::vector<Array> run(std::span<const Input> inputs = {}) const;
  [[nodiscard]] std::vector<Array> run(std::initializer_list<Input> inputs) const {
    return run(std::span(inputs.begin(), inputs.size()));
  }

  /// The same for a program that is not trusted. The results are evaluated and row-major, and a run
  /// that would pass a limit throws a `LimitError`. It has a random generator of its own, and only
  /// the default device and those of its inputs. `usage` is set whether or not the run succeeds.
  [[nodiscard]] std::vector<Array> run(std::span<const Input> inputs, const RunLimits& limits,
                                       RunUsage* usage = nullptr) const;
  [[nodiscard]] std::vector<Array> run(std::initializer_list<Input> inputs, const RunLimits& limits,
                                       RunUsage* usage = nullptr) const {
    return run(std::span(inputs.begin(), inputs.size()), limits, usage);
  }

 private:
  std::shared_ptr<const text::Code> code_;
};

}  // namespace ingot
