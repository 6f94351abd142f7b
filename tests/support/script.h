// A straight-line text program with its inputs, which a device must run as the interpreter does.
#pragma once

#include <ingot/ingot.h>

#include <functional>
#include <string>
#include <vector>

namespace ingot::testing {

/// Variable number `k` is named `vk`, and is defined by step number `k`.
struct Script {
  struct Step {
    /// Statements that define the variable; empty for an input.
    std::string text;
    /// On the interpreter.
    Array value;
  };

  std::vector<Step> steps;
  std::vector<int> results;

  /// The steps that the results need, after a comment for each input.
  [[nodiscard]] std::string text() const;
  /// Runs it on the default device, which receives the inputs as they lie in memory.
  [[nodiscard]] std::vector<Array> run() const;
};

std::string variable_name(int number);
/// The variables that some statements mention.
std::vector<int> variables_in(std::string_view text);
/// Runs statements and an expression on the values of the script's variables.
Array evaluate_in(const Script& script, const std::string& text);

/// Says what is wrong with a script's run, or nothing.
using Judge = std::function<std::string(const Script&)>;

/// The default device's error, or its first difference from the interpreter.
std::string disagreement(const Script& script);

/// A script with as few steps as will still fail.
Script shrink(Script script, const Judge& judge);

/// Empty if the script passes. Otherwise its fault, shrunk, and a folder that holds it as files.
std::string report_on(const Script& script);

}  // namespace ingot::testing
