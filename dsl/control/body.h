// Doing a recorded body again, and what can be told of one beforehand.
#pragma once

#include <functional>

#include "dsl/core/recording.h"

namespace ingot::dsl {

/// The body's results, for an array of the right form for each parameter.
Arrays replay(const Body& body, std::span<const Array> operands);
/// The same as a function, which refers to the body.
detail::ArrayFunction function_of(const Body& body);

/// Gives each step its operands, and lets go of each value after its last use.
Arrays interpret(const Body& body, std::span<const Array> operands,
                 const std::function<Arrays(const Body::Step&, const Arrays& operands)>& run);
Arrays repeat_step(const Body& body, const Body::Step& step, const Arrays& operands);
/// A node like the step's, with this shape and these attributes.
Array node_like(const Body& body, const Body::Step& step, const Arrays& operands,
                const Shape& shape, const jit::Attributes& attributes);

/// Whether some values of its operands are an error. An operation is taken to have such.
bool may_fail(const Body& body);
/// Roughly the elements that it computes.
double work_of(const Body& body);

/// If a result is a number, this gives it the type. It says whether the result now has that form.
bool fit_result(Body& body, std::size_t result, const Form& form);

std::string describe(const Form& form);
std::vector<Form> forms_of(std::span<const Array> arrays);
/// Of what lies at one position along the first axis of each.
std::vector<Form> item_forms(std::span<const Array> arrays);
/// With a first axis of this extent.
std::vector<Form> stacked(std::vector<Form> forms, std::int64_t extent);
Arrays zeros_of(const std::vector<Form>& forms, runtime::Device& device);
/// That of the first array, or else the default.
runtime::Device& device_of(std::initializer_list<std::span<const Array>> lists);
/// Whether an array that is made now could be evaluated now.
bool is_eager(runtime::Device& device);

template <class T>
std::vector<T> concatenated(std::vector<T> first, const auto&... others) {
  (first.insert(first.end(), others.begin(), others.end()), ...);
  return first;
}

/// `count` items from `first`, or all the rest.
template <class List>
auto part_of(const List& list, std::size_t first, std::optional<std::size_t> count = {}) {
  const auto begin = list.begin() + static_cast<std::ptrdiff_t>(first);
  return std::vector<typename List::value_type>(
      begin, count ? begin + static_cast<std::ptrdiff_t>(*count) : list.end());
}

}  // namespace ingot::dsl
