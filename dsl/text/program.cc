// The language's pipeline, top to bottom.
#include <ingot/prepared.h>
#include <ingot/program.h>

#include "dsl/core/fill.h"
#include "dsl/core/node.h"
#include "dsl/dynamic/confinement.h"
#include "dsl/text/code.h"
#include "dsl/text/interpreter.h"
#include "dsl/text/liveness.h"
#include "dsl/text/parser.h"

namespace ingot {

Program::Program(std::string_view source, std::string_view source_name) {
  auto code = std::make_shared<text::Code>(source, source_name);
  text::Parser::parse(*code);
  text::mark_last_uses(*code);
  code_ = std::move(code);
}

std::vector<std::string> Program::inputs() const {
  if (code_ == nullptr) fail<ArgumentError>("Program::inputs: the program was moved from");
  std::vector<std::string> names;
  for (const text::Register each : code_->live_at_start) {
    const std::string_view name = code_->variables[each].name;
    if (!name.empty() && code_->initial_values[each].is<dynamic::Unbound>())
      names.emplace_back(name);
  }
  return names;
}

std::vector<Array> Program::run(std::span<const Input> inputs) const {
  if (code_ == nullptr) fail<ArgumentError>("Program::run: the program was moved from");
  std::vector<Array> results = text::interpret(*code_, inputs);
  for (Array& result : results) {
    if (dsl::node_of(result).is_guarded()) result = dsl::as_value(result);
  }
  return results;
}

std::vector<Array> Program::run(std::span<const Input> inputs, const RunLimits& limits,
                                RunUsage* usage) const {
  dynamic::Confinement confinement(limits, usage, inputs);
  std::vector<Array> results = run(inputs);
  try {
    double bytes = 0;
    for (const Array& result : results) bytes += static_cast<double>(result.bytes());
    confinement.require_results(bytes);
    return dsl::eval_row_major(std::move(results));
  } catch (...) {
    code_->source.rethrow_at(code_->instructions.back().position);
  }
}

Prepared compile(const Program& program, std::vector<std::string> names,
                 const CompileOptions& options, std::vector<Program::Input> constants) {
  return Prepared(
      [program, names = std::move(names),
       constants = std::move(constants)](std::span<const Array> arguments) {
        if (arguments.size() != names.size()) detail::refuse_argument_count(arguments.size());
        std::vector<Program::Input> inputs = constants;
        for (std::size_t k = 0; k < names.size(); ++k) inputs.push_back({names[k], arguments[k]});
        return program.run(inputs);
      },
      options);
}

}  // namespace ingot
