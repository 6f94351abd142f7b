// The lines of C that move the spans of a run between memory and registers: as vectors where the
// addresses turn out to be aligned, and otherwise an element at a time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/c_family/prelude.h"
#include "backends/c_family/runs.h"

namespace ingot::c_family {

std::string displaced(const std::string& address, std::int64_t displacement);

/// Each `count` is the text of the count at which a run starts.
class Moves {
 public:
  using Lines = std::vector<std::string>;

  /// `names` has the text of each value that is known before the loop.
  Moves(Prelude& prelude, const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
        const std::vector<std::string>& names, const Runs& runs);

  /// How many counts lie before the first run that is aligned, for a store if there is one.
  [[nodiscard]] std::string counts_to_boundary(const std::string& count) const;
  /// Goes before the loop. One run is aligned if all are.
  [[nodiscard]] Lines test_alignment(const std::string& count) const;
  /// Declares the registers too.
  [[nodiscard]] Lines load(const std::string& count) const;
  [[nodiscard]] Lines store(const std::string& count, const std::string& condition = "") const;
  /// What stands in for the memory of each access, at the run's count `k`.
  [[nodiscard]] std::map<jit::ValueId, std::string> registers() const;

 private:
  [[nodiscard]] std::vector<Span> spans_of(jit::Code code) const;
  [[nodiscard]] const jit::BufferInfo& buffer_of(const Span& span) const;
  [[nodiscard]] std::string name_of(const Span& span) const;
  [[nodiscard]] std::string address_at(jit::ValueId id, const std::string& count,
                                       bool is_operand = false) const;
  [[nodiscard]] std::string pointer(const Span& span, const std::string& count) const;
  [[nodiscard]] Lines move(jit::Code code, const std::string& count,
                           const std::string& condition) const;

  Prelude& prelude_;
  const jit::Kernel& kernel_;
  std::span<const jit::LaneForm> forms_;
  const std::vector<std::string>& names_;
  const Runs& runs_;
  std::vector<std::string> buffers_;
};

}  // namespace ingot::c_family
