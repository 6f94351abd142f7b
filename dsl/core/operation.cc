#include "dsl/core/operation.h"

#include "dsl/core/node.h"
#include "dsl/core/recording.h"

namespace ingot::dsl {

Arrays perform(std::shared_ptr<const Operation> operation, Arrays operands) {
  for (Array& x : operands) x = as_value(x);
  const std::size_t count = operation->results().size();
  if (History::will_pull_back(operands)) operation = operation->with_residuals();
  const auto unknown_to_histories = [](Arrays arrays) {
    for (Array& x : arrays) x = History::is_differentiating() ? unrecorded(x) : x;
    return arrays;
  };
  std::optional<Arrays> results = Recording::note(operation, operands);
  if (!results) results = unknown_to_histories(operation->lower(unknown_to_histories(operands)));
  History::note(operation, operands, *results);
  results->resize(count);
  return *results;
}

}  // namespace ingot::dsl
