#include "dsl/control/element_function.h"

#include <ingot/fast_math.h>

#include "dsl/control/scalars.h"
#include "jit/support/fail.h"

namespace ingot::dsl {

ElementFunction::ElementFunction(const std::string& name, runtime::Device& device,
                                 const detail::ArrayFunction& f,
                                 const std::vector<DType>& parameters) {
  const FastMath exact(false);
  ScalarWriter writer;
  std::vector<Form> forms;
  ScalarWriter::Values inputs;
  for (const DType type : parameters)
    inputs.push_back(
        writer.variables(ScalarWriter::Role::input, forms.emplace_back(Form{type, {}})));
  const auto [body, captures] = record(name, device, f, forms, {.takes_all = true});
  ensure(captures.empty(), "a function of elements to capture nothing");
  ScalarWriter::Values outputs;
  for (const Form& form : body.result_forms())
    outputs.push_back(writer.variables(ScalarWriter::Role::output, form));
  writer.assign(outputs, writer.write(body, inputs));
  numbers_ = writer.numbers();
  code_ = &detail::LiftedCode::hold(std::move(writer).finish(name));
}

Arrays ElementFunction::operator()(Arrays arguments) const {
  runtime::Device& device = device_of({arguments});
  for (const auto& [type, bits] : numbers_)
    arguments.push_back(wrap(Node::number(device, type, bits)));
  return code_->call({std::move(arguments), {}, device});
}

}  // namespace ingot::dsl
