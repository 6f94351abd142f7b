#include "dsl/prepared/sample.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "dsl/core/elements.h"
#include "dsl/prepared/replayer.h"
#include "jit/graph/graph.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using runtime::ExportedNumber;

/// The bytes of an input that the graph can read, from the address of its slot.
runtime::Interval reach_of(const jit::Graph& graph, int slot) {
  std::optional<runtime::Interval> all;
  for (const jit::GraphNode& node : graph.nodes) {
    if (!node.is_input() || node.memory().slot != slot || node.size() == 0) continue;
    const std::int64_t size = jit::bytes_of(node.type);
    const std::vector<std::int64_t> shape = jit::values_of(node.shape);
    const std::vector<std::int64_t> strides = jit::values_of(node.memory().strides);
    const runtime::Interval own =
        runtime::Footprint{{nullptr, node.memory().offset.value() * size}, size, shape, strides}
            .reach();
    all = {std::min(own.begin, all.value_or(own).begin), std::max(own.end, all.value_or(own).end)};
  }
  return all.value_or(runtime::Interval());
}

void add_scalars(Sample& sample) {
  for (std::size_t k = 0; k < sample.scalars.size(); ++k) {
    const DType type = sample.scalar_types[k];
    const std::uint64_t bits = sample.scalars[k];
    const long double value = value_at(&bits, jit::part_type(type)).real();
    const bool is_whole = (type == float32 || type == float64) && value == std::trunc(value) &&
                          std::abs(value) < 0x1p62 && (value != 0 || bits == 0);
    sample.conversions.push_back(!is_whole         ? ExportedNumber::bits
                                 : type == float32 ? ExportedNumber::as_float32
                                                   : ExportedNumber::as_float64);
    sample.numbers.push_back(is_whole || jit::is_signed(type) ? static_cast<std::int64_t>(value)
                                                              : static_cast<std::int64_t>(bits));
    sample.structure.push_back(is_whole || jit::is_integer(type) ? -1
                                                                 : static_cast<std::int64_t>(bits));
    sample.structure.push_back(is_whole);
  }
}

}  // namespace

bool Sample::has_numbers(const std::vector<std::int64_t>& others) const {
  const std::size_t first_scalar = numbers.size() - scalars.size();
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const bool rounds =
        k >= first_scalar && conversions[k - first_scalar] == ExportedNumber::as_float32;
    if (rounds ? static_cast<float>(others[k]) != static_cast<float>(numbers[k])
               : others[k] != numbers[k])
      return false;
  }
  return true;
}

std::string Sampler::describe(const Point& point) const {
  std::string text;
  for (std::size_t k = 0; k < point.size(); ++k)
    text += fmt::format("{}{}={}", k > 0 ? ", " : "", sizes_[k], point[k]);
  return text;
}

int Sampler::constant_for(const runtime::Site& site, std::int64_t length) {
  const auto known = std::ranges::find_if(read_, [&](const auto& each) {
    return each.first.buffer.get() == site.buffer.get() &&
           each.first.byte_offset == site.byte_offset && each.second == length;
  });
  if (known != read_.end()) return static_cast<int>(known - read_.begin());
  std::string bytes(length, 0);
  if (length > 0) site.device().download(bytes.data(), site, length, runtime::HostMemory::ordinary);
  const auto number = std::ranges::find(constants_, bytes) - constants_.begin();
  if (number == std::ssize(constants_)) {
    constants_.push_back(std::move(bytes));
    read_.emplace_back();
  }
  read_[number] = {site, length};
  return static_cast<int>(number);
}

Sample Sampler::at(const Point& point) {
  Sample sample;
  std::vector<ArgumentSpec> specs;
  for (const auto& [name, dtype, extents] : arguments_) {
    Shape shape;
    for (const auto& extent : extents) {
      const auto* const size = std::get_if<std::string>(&extent);
      shape.push_back(size != nullptr ? point[std::ranges::find(sizes_, *size) - sizes_.begin()]
                                      : std::get<std::int64_t>(extent));
    }
    specs.push_back({dtype, shape});
    sample.pointers.push_back({dtype, {shape.begin(), shape.end()}});
  }
  jit::Graph graph;
  Specialised function;
  const auto refuse = [&](const auto& error) {
    if (point.empty()) throw error;
    fail<std::remove_cvref_t<decltype(error)>>(
        "export: at {}: {}; give the sizes a range in which it works", describe(point),
        error.what());
  };
  try {
    for (const ArgumentSpec& spec : specs) jit::check_shape("an argument", *spec.shape);
    function = detail::Replayer::of(function_).trace(specs, [&](const jit::Tape& tape) {
      graph = jit::decode(sample.tape = tape);
      sample.routines = runtime::routines_of(graph);
      return nullptr;
    });
  } catch (const ShapeError& error) {
    refuse(error);
  } catch (const IndexError& error) {
    refuse(error);
  }
  sample.pointers.insert(sample.pointers.end(), function.results.begin(), function.results.end());
  sample.outline = jit::outline_of(sample.tape);
  sample.structure = sample.outline.key;
  for (const std::int32_t position : sample.outline.sizes)
    sample.numbers.push_back(sample.tape[position]);
  for (int slot = 0; const auto& [memory, site] : function.traced.inputs) {
    const auto [begin, end] = memory < 0 ? reach_of(graph, slot) : runtime::Interval();
    sample.sources.push_back(memory >= 0 ? memory : -1 - constant_for(site + begin, end - begin));
    sample.structure.push_back(sample.sources.back());
    sample.numbers.push_back(memory >= 0 ? site.byte_offset : -begin);
    ++slot;
  }
  for (const auto& [type, shape] : sample.pointers) {
    sample.structure.insert(sample.structure.end(), {static_cast<int>(type), std::ssize(shape)});
    sample.numbers.insert(sample.numbers.end(), shape.begin(), shape.end());
  }
  sample.scalars = function.traced.scalars;
  sample.scalar_types.resize(sample.scalars.size(), uint64);
  for (const jit::GraphNode& node : graph.nodes) {
    if (node.kind == jit::NodeKind::scalar)
      sample.scalar_types[node.as<jit::ScalarAttributes>().value] = node.type;
  }
  add_scalars(sample);
  return sample;
}

}  // namespace ingot::dsl
