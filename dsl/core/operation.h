// A function of arrays that is recorded and differentiated as one step, such as a loop. It becomes
// nodes only once its operands are real, so every transform sees it whole. "dsl/control" has the
// kinds.
#pragma once

#include <ingot/array.h>

#include <memory>
#include <optional>
#include <vector>

namespace ingot::dsl {

using Arrays = std::vector<Array>;
/// Tangents or cotangents, some of which may be absent.
using Maybes = std::vector<std::optional<Array>>;
using Flags = std::vector<bool>;

/// What is known of an array that has no values yet.
struct Form {
  DType type;
  Shape shape;

  static Form of(const Array& x) { return {x.dtype(), x.shape()}; }
  friend bool operator==(const Form&, const Form&) = default;
};

/// Which operands have a batch as their first axis, and its extent.
struct Batch {
  Flags is_batched;
  std::int64_t size;
};

class Operation : public std::enable_shared_from_this<Operation> {
 public:
  virtual ~Operation() = default;

  [[nodiscard]] virtual std::vector<Form> results() const = 0;
  /// The nodes that compute it. No history follows these operands.
  [[nodiscard]] virtual Arrays lower(const Arrays& operands) const = 0;
  /// Its results for each member of a batch, which is the first axis of them all.
  [[nodiscard]] virtual Arrays batched(const Arrays& operands, const Batch& batch) const = 0;
  /// A tangent for each result.
  [[nodiscard]] virtual Arrays push_forward(const Arrays& operands,
                                            const Maybes& tangents) const = 0;
  /// A cotangent for each operand that is wanted. `results` may be empty.
  [[nodiscard]] virtual Arrays pull_back(const Arrays& operands, const Arrays& results,
                                         const Maybes& cotangents, const Flags& wanted) const = 0;
  /// The same with more results after its own, which `pull_back` would otherwise compute again.
  [[nodiscard]] virtual std::shared_ptr<const Operation> with_residuals() const {
    return shared_from_this();
  }
};

/// Records the operation if a recording wants it, and otherwise lowers it. Histories note it too.
Arrays perform(std::shared_ptr<const Operation> operation, Arrays operands);

}  // namespace ingot::dsl
