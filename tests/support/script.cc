#include "tests/support/script.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "jit/support/hash.h"
#include "tests/support/values.h"

namespace ingot::testing {
namespace {

std::set<int> needed_steps(const Script& script) {
  std::set<int> needed(script.results.begin(), script.results.end());
  for (int k = static_cast<int>(script.steps.size()) - 1; k >= 0; --k) {
    if (!needed.contains(k)) continue;
    for (const int used : variables_in(script.steps[k].text)) needed.insert(used);
  }
  return needed;
}

bool is_input(const Script::Step& step) { return step.text.empty(); }

/// How far a script is from the shortest, by steps that compute and then by all of them.
std::pair<int, std::size_t> size_of(const Script& script) {
  const std::set<int> needed = needed_steps(script);
  int computed = 0;
  for (const int k : needed) computed += !is_input(script.steps[k]);
  return {computed, needed.size() + script.results.size()};
}

/// Each differs from the script by one change that keeps every type and shape, and so its validity.
std::vector<Script> neighbours(const Script& script) {
  std::vector<Script> all;
  for (const int k : needed_steps(script)) {
    all.emplace_back(script).results = {k};
    if (is_input(script.steps[k])) continue;
    const Array value = script.steps[k].value;
    all.emplace_back(script).steps[k] = {"", copy(value)};
    for (const int used : variables_in(script.steps[k].text)) {
      const Array& other = script.steps[used].value;
      if (used == k || other.dtype() != value.dtype() || other.shape() != value.shape()) continue;
      all.emplace_back(script).steps[k].text = variable_name(k) + " = " + variable_name(used);
    }
  }
  for (std::size_t k = 0; script.results.size() > 1 && k < script.results.size(); ++k) {
    std::vector<int>& results = all.emplace_back(script).results;
    results.erase(results.begin() + static_cast<std::ptrdiff_t>(k));
  }
  return all;
}

std::string save_files(const Script& script) {
  const char* kept = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  const std::filesystem::path folder =
      (kept != nullptr ? kept : std::filesystem::temp_directory_path()) /
      ("ingot-" + jit::digest(script.text()).substr(0, 8));
  create_directories(folder);
  std::ofstream(folder / "program.ingot") << script.text();
  for (const int k : needed_steps(script)) {
    const Array& value = script.steps[k].value;
    if (is_input(script.steps[k])) {
      save((folder / (variable_name(k) + ".npy")).string(),
           value.dtype() == bfloat16 ? astype(value, float32) : value);
    }
  }
  return folder;
}

}  // namespace

std::string variable_name(int number) { return fmt::format("v{}", number); }

std::vector<int> variables_in(std::string_view text) {
  std::vector<int> numbers;
  for (std::size_t k = 0; k + 1 < text.size(); ++k) {
    if (text[k] != 'v' || std::isdigit(text[k + 1]) == 0) continue;
    numbers.push_back(std::stoi(std::string(text.substr(k + 1, 8))));
  }
  return numbers;
}

Array evaluate_in(const Script& script, const std::string& text) {
  std::vector<Program::Input> inputs;
  const std::vector<int> used = variables_in(text);
  for (const int k : std::set(used.begin(), used.end())) {
    if (k < std::ssize(script.steps)) inputs.push_back({variable_name(k), script.steps[k].value});
  }
  const DeviceScope scope(Device("reference"));
  return Program(text).run(inputs)[0];
}

std::string Script::text() const {
  std::string inputs;
  std::string body;
  for (const int k : needed_steps(*this)) {
    const auto& [text, value] = steps[k];
    if (is_input(steps[k])) {
      inputs += fmt::format("# {}: {}{}\n", variable_name(k), to_string(value.dtype()),
                            to_string(value.shape()));
    } else {
      body += text + "\n";
    }
  }
  for (const int k : results) body += variable_name(k) + ", ";
  return inputs + body + "\n";
}

std::vector<Array> Script::run() const {
  std::vector<Program::Input> inputs;
  for (const int k : needed_steps(*this)) {
    if (is_input(steps[k]))
      inputs.push_back({variable_name(k), steps[k].value.to(default_device())});
  }
  std::vector<Array> values = Program(text()).run(inputs);
  eval(values);
  return values;
}

std::string disagreement(const Script& script) {
  const std::vector<Array> want = [&] {
    const DeviceScope scope(Device("reference"));
    return script.run();
  }();
  try {
    const std::vector<Array> got = script.run();
    for (std::size_t k = 0; k < got.size(); ++k) {
      const std::string fault = difference(got[k], want[k]);
      if (!fault.empty()) return variable_name(script.results[k]) + ": " + fault;
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

Script shrink(Script script, const Judge& judge) {
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    std::vector<Script> candidates = neighbours(script);
    std::ranges::stable_sort(candidates, {}, size_of);
    for (Script& candidate : candidates) {
      const bool is_smaller = std::pair(size_of(candidate), candidate.text().size()) <
                              std::pair(size_of(script), script.text().size());
      if (!is_smaller || judge(candidate).empty()) continue;
      script = std::move(candidate);
      shrunk = true;
      break;
    }
  }
  return script;
}

std::string report_on(const Script& script) {
  if (disagreement(script).empty()) return "";
  const Script least = shrink(script, disagreement);
  return fmt::format("{}\n{}It is in {}, with its inputs.", disagreement(least).substr(0, 2000),
                     least.text(), save_files(least));
}

}  // namespace ingot::testing
