#include "dsl/export/header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
    "concept const consteval "
    "constexpr constinit continue decltype default delete do double else enum explicit export "
    "extern false float for "
    "friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or "
    "or_eq private "
    "protected public register requires restrict return short signed sizeof static struct switch "
    "template this throw "
    "true try typedef typeid typename typeof union unsigned using virtual void volatile while xor "
    "xor_eq ";

// The statuses are those of `ExportedStatus`.
constexpr std::string_view text =
    R"(/* {name}, exported by Ingot for {versions}. Link its object file with libc and libm. */
#ifndef INGOT_EXPORTED_{name}_H
#define INGOT_EXPORTED_{name}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#ifndef INGOT_EXPORTED_TYPES
#define INGOT_EXPORTED_TYPES
typedef enum ingot_exported_status {{
  INGOT_EXPORTED_OK,
  INGOT_EXPORTED_BAD_SIZE,     /* A size is outside its range. */
  INGOT_EXPORTED_BAD_POINTER,  /* One is null, or is not aligned for its type. */
  INGOT_EXPORTED_OVERLAP,      /* A result or the scratch overlaps other memory. */
  INGOT_EXPORTED_BAD_SCRATCH,  /* There is too little. */
  INGOT_EXPORTED_BAD_INDEX,    /* An index is out of range. Only then may the results be part written. */
  INGOT_EXPORTED_BAD_PROCESSOR /* It has none of the instruction sets above. */
}} ingot_exported_status;

/* `run` must call `task(context, number)` for each number below its `count`, on any threads, and
   return when all have. That count is at most the one here. */
typedef struct ingot_exported_threads {{
  int count;
  void (*run)(void* user, int count, void (*task)(void* context, int number), void* context);
  void* user;
}} ingot_exported_threads;
#endif

/* Arrays are row-major. Any number of threads may call it at once, each with its own scratch.
{notes}   `threads` may be null, and then only the calling thread works. */
ingot_exported_status {name}(
    {parameters});

/* The scratch that it needs on so many threads. It needs no alignment. */
size_t {name}_scratch_bytes({sizes}int threads);

/* An extent of a result, both counting from 0. It is -1 if there is none, or a size is out of range. */
int64_t {name}_extent({sizes}int result, int axis);

#ifdef __cplusplus
}}
#endif

#endif
)";

std::string c_type(DType type) {
  if (jit::is_half(type)) return "uint16_t";
  if (jit::is_integer(type)) return fmt::format("{}_t", to_string(type));
  return type == bool_ ? "bool" : jit::part_type(type) == float32 ? "float" : "double";
}

/// One of a piece's numbers.
std::string polynomial_text(const Piece& piece, std::size_t number,
                            const std::vector<ExportSize>& sizes) {
  std::string sum;
  for (std::size_t term = piece.factors.size(); term-- > 0;) {
    const std::int64_t factor = piece.factors[term][number];
    if (factor == 0) continue;
    std::vector<std::string> parts;
    if (term == 0 || std::abs(factor) != 1) parts.push_back(std::to_string(std::abs(factor)));
    for (std::size_t axis = 0, rest = term; axis < sizes.size(); ++axis, rest /= 3) {
      if (rest % 3 > 0 && piece.box[axis].step > 1) return "?";
      parts.insert(parts.end(), rest % 3, sizes[axis].name);
    }
    sum += fmt::format("{}{}",
                       sum.empty()  ? (factor < 0 ? "-" : "")
                       : factor < 0 ? " - "
                                    : " + ",
                       fmt::join(parts, " * "));
  }
  return sum.empty() ? "0" : sum;
}

}  // namespace

void check_identifier(const std::string& name, std::string_view what) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, fits) || name.ends_with("_t") ||
      keywords.find(' ' + name + ' ') != std::string_view::npos)
    fail<ArgumentError>("export: '{}' cannot name {} in C", name, what);
}

std::vector<std::string> other_parameters(int results) {
  std::vector<std::string> names;
  names.reserve(results);
  for (int k = 0; k < results; ++k) names.push_back(results == 1 ? "out" : fmt::format("out{}", k));
  names.insert(names.end(), {"scratch", "scratch_bytes", "threads", "result", "axis"});
  return names;
}

std::string header_for(const runtime::Shipment& shipment,
                       const std::vector<ExportArgument>& arguments,
                       const std::vector<ExportSize>& sizes, const Piece& usual) {
  const std::vector<std::string> others = other_parameters(shipment.results);
  std::vector<std::string> parameters;
  std::string notes;
  std::size_t number = usual.model.outline.sizes.size() + usual.model.sources.size();
  for (std::size_t k = 0; const auto& [type, shape] : usual.model.pointers) {
    const bool is_result = k >= arguments.size();
    const std::string& name = is_result ? others[k - arguments.size()] : arguments[k].name;
    std::vector<std::string> extents;
    for (std::size_t axis = 0; axis < shape.size(); ++axis, ++number) {
      const auto* const size =
          is_result ? nullptr : std::get_if<std::string>(&arguments[k].shape[axis]);
      extents.push_back(size != nullptr ? *size : polynomial_text(usual, number, sizes));
    }
    notes += fmt::format("     {}: {}[{}]\n", name, to_string(type), fmt::join(extents, ", "));
    const bool by_value = !is_result && shipment.arguments[k];
    parameters.insert(is_result ? parameters.end() - std::ssize(arguments) : parameters.end(),
                      fmt::format("{}{}{} {}", is_result || by_value ? "" : "const ", c_type(type),
                                  by_value ? "" : "*", name));
    ++k;
  }
  std::string size_parameters;
  for (const auto& [name, least, most] : sizes) {
    size_parameters += parameters.emplace_back("int64_t " + name) + ", ";
    notes += fmt::format("     {}: from {} to {}\n", name, least, most);
  }
  parameters.insert(parameters.end(), {"void* scratch", "size_t scratch_bytes",
                                       "const ingot_exported_threads* threads"});
  std::vector<std::string> versions(shipment.versions.size());
  std::ranges::transform(shipment.versions, versions.begin(),
                         &runtime::Shipment::Version::instructions);
  return fmt::format(
      text, fmt::arg("name", shipment.name), fmt::arg("notes", notes),
      fmt::arg("versions", fmt::format("{} with {}", shipment.machine, fmt::join(versions, ", "))),
      fmt::arg("parameters", fmt::format("{}", fmt::join(parameters, ",\n    "))),
      fmt::arg("sizes", size_parameters));
}

}  // namespace ingot::dsl
