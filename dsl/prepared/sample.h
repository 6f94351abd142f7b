// A function as it is traced at one choice of its sizes.
#pragma once

#include <ingot/export.h>

#include <memory>
#include <string>
#include <vector>

#include "dsl/prepared/box.h"
#include "dsl/prepared/signature.h"
#include "runtime/device/export_table.h"

namespace ingot::dsl {

struct Sample {
  jit::Tape tape;
  jit::Outline outline;
  /// It keeps what the tape names by address.
  runtime::Routines routines;
  /// For each input of the tape: the caller's pointer of that number, or -1 less a constant's.
  std::vector<int> sources;
  std::vector<DType> scalar_types;
  std::vector<std::uint64_t> scalars;
  /// The arguments, and then the results.
  std::vector<Specialised::Result> pointers;

  /// All that must be equal for two samples to be one expression.
  std::vector<std::int64_t> structure;
  /// All that may then differ: the tape's sizes, each input's offset, each pointer's extents, and
  /// each scalar. One of those that is no whole number counts as its bits.
  std::vector<std::int64_t> numbers;
  /// For each scalar, how its number becomes its bits.
  std::vector<runtime::ExportedNumber> conversions;

  /// Whether a scalar would have its bits if these were the numbers, and all the others are equal.
  [[nodiscard]] bool has_numbers(const std::vector<std::int64_t>& others) const;
};

class Sampler {
 public:
  Sampler(const Prepared& function, const std::vector<ExportArgument>& arguments,
          std::vector<std::string> sizes)
      : function_(function), arguments_(arguments), sizes_(std::move(sizes)) {}

  /// An error names the sizes.
  Sample at(const Point& point);
  /// Such as "rows=3, columns=4".
  [[nodiscard]] std::string describe(const Point& point) const;

  /// The bytes of all that the function has captured so far.
  [[nodiscard]] const std::vector<std::string>& constants() const { return constants_; }

 private:
  int constant_for(const runtime::Site& site, std::int64_t length);

  const Prepared& function_;
  const std::vector<ExportArgument>& arguments_;
  std::vector<std::string> sizes_;
  std::vector<std::string> constants_;
  /// Where each was last read, and its length.
  std::vector<std::pair<runtime::Site, std::int64_t>> read_;
};

}  // namespace ingot::dsl
