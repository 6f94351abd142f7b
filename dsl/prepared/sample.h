// A function as it is traced at one choice of its sizes.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "dsl/prepared/open_signature.h"
#include "runtime/device/export_table.h"

namespace ingot::dsl {

struct Sample {
  /// What the function threw, if it does not take these sizes. All else is then empty.
  std::exception_ptr refusal;
  /// It has no executable.
  Specialised function;
  jit::Tape tape;
  jit::Outline outline;
  /// It keeps what the tape names by address.
  runtime::Routines routines;
  /// For each input of the tape: the caller's pointer of that number, or -1 less a constant's.
  std::vector<int> sources;
  std::vector<DType> scalar_types;
  /// The arguments, and then the results.
  std::vector<Specialised::Result> pointers;

  /// All that must be equal for two samples to be one expression.
  std::vector<std::int64_t> structure;
  /// All that may then differ: the tape's sizes, each input's offset, each pointer's extents, and
  /// each scalar. One of those that is no whole number counts as its bits.
  std::vector<std::int64_t> numbers;
  /// For each scalar, how its number becomes its bits.
  std::vector<runtime::ExportedNumber> conversions;

  /// Where those parts of the numbers start.
  [[nodiscard]] std::size_t first_offset() const { return outline.sizes.size(); }
  [[nodiscard]] std::size_t first_extent() const { return first_offset() + sources.size(); }
  [[nodiscard]] std::size_t first_scalar() const { return numbers.size() - conversions.size(); }

  /// Whether a scalar would have its bits if these were the numbers, and all the others are equal.
  [[nodiscard]] bool has_numbers(const std::vector<std::int64_t>& others) const;
};

class Sampler {
 public:
  /// An exported function must take every size, and has only copies of what it reads.
  enum class Purpose : std::uint8_t { warming, exporting };

  /// Memory that the function captured or made.
  struct Constant {
    runtime::Site site;
    /// Those from the site on that the graph could read.
    std::string bytes;
  };

  Sampler(const Prepared::Body& body, runtime::Device& device, const OpenSignature& signature,
          Purpose purpose)
      : body_(body), device_(device), signature_(signature), purpose_(purpose) {}

  Sample at(const Point& point);

  /// At how many points of a box a guess must hold to be believed.
  [[nodiscard]] std::int64_t witnesses() const;
  /// Whether the function's own code has asked about a shape, and so may do anything at any size.
  [[nodiscard]] bool reads_shapes() const { return reads_shapes_; }
  /// Those of all the samples so far.
  [[nodiscard]] const std::vector<Constant>& constants() const { return constants_; }

 private:
  void add_inputs(Sample& sample, const jit::Graph& graph);
  /// The number of the constant that an input reads, and where in that the input's slot lies.
  std::pair<int, std::int64_t> constant_for(const runtime::Site& slot, runtime::Interval reach);

  const Prepared::Body& body_;
  runtime::Device& device_;
  const OpenSignature& signature_;
  Purpose purpose_;
  OpenSignature::Ports ports_;
  std::vector<Constant> constants_;
  bool reads_shapes_ = false;
};

}  // namespace ingot::dsl
