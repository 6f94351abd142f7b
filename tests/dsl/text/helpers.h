// Running a program in one line, and looking at what it gave or why it failed.
#pragma once

#include <doctest/doctest.h>
#include <ingot/ingot.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::testing {

using Inputs = std::initializer_list<Program::Input>;

inline Array run(std::string_view source, Inputs inputs = {}) {
  const std::vector<Array> results = Program(source).run(inputs);
  REQUIRE(results.size() == 1);
  return results[0];
}

/// Checks that each host expression is true.
inline void check_true(std::initializer_list<std::string> sources, Inputs inputs = {}) {
  for (const std::string& source : sources) {
    CAPTURE(source);
    CHECK(run(source, inputs).item<bool>());
  }
}

/// The message of the `E` that the program fails with.
template <class E = Error>
std::string failure(std::string_view source, Inputs inputs = {}) {
  try {
    static_cast<void>(Program(source).run(inputs));
  } catch (const E& error) {
    return error.what();
  }
  return "no error";
}

struct Refusal {
  std::string source;
  /// Part of the message's first line.
  std::string reason;
};

template <class E = Error>
void check_refused(std::initializer_list<Refusal> refusals, Inputs inputs = {}) {
  for (const Refusal& refusal : refusals) {
    const std::string message = failure<E>(refusal.source, inputs);
    CAPTURE(message);
    CAPTURE(refusal.reason);
    CHECK(message.find(refusal.reason) < message.find('\n'));
  }
}

}  // namespace ingot::testing
