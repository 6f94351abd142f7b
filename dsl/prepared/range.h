// A prepared function at all the sizes of an open signature. It is divided into pieces, and those
// are covered with plans for many shapes. A call at a new size then traces nothing: it solves one
// plan's formulas, which give the launches' arguments, the scalars and the results' shapes.
#pragma once

#include <memory>
#include <vector>

#include "dsl/prepared/coverage.h"

namespace ingot::dsl {

/// A copy shares the code. Each serves one call at a time.
class Range {
 public:
  /// Nothing if the function or the device needs a plan for each size. Throws what the function
  /// does at the largest sizes.
  static std::optional<Range> warm(const Prepared::Body& body, runtime::Device& device,
                                   const OpenSignature& signature);

  Range(const Range& other) : Range(other.shared_) {}
  Range(Range&&) noexcept = default;
  Range& operator=(const Range&) = delete;
  Range& operator=(Range&&) noexcept = default;
  ~Range() = default;

  /// Whether the function was warmed for a call with these ports, of which the first `count` are
  /// arguments, as far as its signature tells. Neither this nor `plan` allocates.
  bool takes(std::span<const Port> ports, std::size_t count, const Signature& signature);
  /// For the call that it took last. Null if that has to be traced after all.
  const Specialised* plan();

  /// Whether both are for the same calls.
  [[nodiscard]] bool is_like(const Range& other) const;
  [[nodiscard]] std::size_t signatures() const;
  /// The most that a call was seen to need.
  [[nodiscard]] std::int64_t scratch_bytes() const;
  /// The length of its signatures, and its plans at the sizes that each had last.
  [[nodiscard]] std::size_t words() const { return expected_.words().capacity(); }
  [[nodiscard]] const std::vector<Specialised>& plans() const { return plans_; }

 private:
  struct Shared;

  explicit Range(std::shared_ptr<const Shared> shared);
  void move_to_changes(std::size_t plan);

  std::shared_ptr<const Shared> shared_;
  std::vector<Specialised> plans_;
  std::size_t latest_ = 0;

  // Of the call in progress.
  Point point_;
  OpenSignature::Ports ports_;
  Signature expected_;
  std::vector<std::int64_t> changes_;
};

}  // namespace ingot::dsl
