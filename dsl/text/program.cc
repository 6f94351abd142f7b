// The language's pipeline, top to bottom.
#include <ingot/program.h>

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

std::vector<Array> Program::run(std::span<const Input> inputs) const {
  if (code_ == nullptr) fail<ArgumentError>("Program::run: the program was moved from");
  return text::interpret(*code_, inputs);
}

}  // namespace ingot
