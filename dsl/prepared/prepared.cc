#include <ingot/prepared.h>

#include "dsl/prepared/replayer.h"
#include "jit/support/fail.h"

namespace ingot {

void detail::refuse_argument_count(std::size_t given) {
  fail<ArgumentError>("the function does not take {} argument{}", given, given == 1 ? "" : "s");
}

Prepared::Prepared(Body body, const CompileOptions& options)
    : replayer_(std::make_unique<detail::Replayer>(std::move(body), options)) {}
Prepared::Prepared(const Prepared& other)
    : replayer_(std::make_unique<detail::Replayer>(other.replayer())) {}
Prepared::Prepared(Prepared&& other) noexcept = default;
Prepared::~Prepared() = default;

Prepared& Prepared::operator=(Prepared other) noexcept {
  replayer_.swap(other.replayer_);
  return *this;
}

detail::Replayer& Prepared::replayer() const {
  if (replayer_ == nullptr) fail<ArgumentError>("the prepared function was moved from");
  return *replayer_;
}

// NOLINTBEGIN(readability-make-member-function-const): each changes the replayer.
std::vector<Array> Prepared::operator()(std::span<const Argument> arguments) {
  return replayer().call(arguments);
}

void Prepared::into(std::span<const Argument> destinations, std::span<const Argument> arguments) {
  replayer().call_into(destinations, arguments);
}

void Prepared::warm(const std::vector<ArgumentSpec>& arguments,
                    const std::vector<ArgumentSpec>& destinations) {
  replayer().warm(arguments, destinations);
}

void Prepared::refuse_new_signatures(bool refuse) { replayer().refuses = refuse; }
// NOLINTEND(readability-make-member-function-const)

std::size_t Prepared::signatures() const { return replayer().signatures(); }

}  // namespace ingot
