#include "dsl/prepared/sample.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "dsl/core/elements.h"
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
  const runtime::Traced& traced = sample.function.traced;
  for (const auto [scalar, given] : traced.numbers)
    sample.structure.insert(sample.structure.end(), {scalar, given});
  traced.integers.describe(sample.structure);
  for (std::size_t k = 0; k < traced.scalars.size(); ++k) {
    const DType type = sample.scalar_types[k];
    const std::uint64_t bits = traced.scalars[k];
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
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const bool rounds =
        k >= first_scalar() && conversions[k - first_scalar()] == ExportedNumber::as_float32;
    if (rounds ? static_cast<float>(others[k]) != static_cast<float>(numbers[k])
               : others[k] != numbers[k])
      return false;
  }
  return true;
}

std::int64_t Sampler::witnesses() const {
  if (purpose_ == Purpose::exporting) return 4096;
  return reads_shapes_ ? INT64_MAX : 512;
}

std::pair<int, std::int64_t> Sampler::constant_for(const runtime::Site& slot,
                                                   runtime::Interval reach) {
  const runtime::Site site = slot + reach.begin;
  const std::int64_t length = reach.end - reach.begin;
  auto found = std::ranges::find_if(constants_, [&](const Constant& each) {
    return each.site.buffer.get() == site.buffer.get() &&
           (purpose_ == Purpose::warming ||
            (each.site.byte_offset == site.byte_offset && std::ssize(each.bytes) == length));
  });
  if (found != constants_.end())
    return {found - constants_.begin(), slot.byte_offset - found->site.byte_offset};

  std::string bytes(length, 0);
  if (length > 0) site.device().download(bytes.data(), site, length, runtime::HostMemory::ordinary);
  found = std::ranges::find(constants_, bytes, &Constant::bytes);
  if (found == constants_.end()) found = constants_.insert(found, {site, std::move(bytes)});
  return {found - constants_.begin(), -reach.begin};
}

void Sampler::add_inputs(Sample& sample, const jit::Graph& graph) {
  for (int slot = 0; const auto& [memory, site] : sample.function.traced.inputs) {
    const auto [number, offset] =
        memory < 0 ? constant_for(site, reach_of(graph, slot)) : std::pair(0, site.byte_offset);
    sample.sources.push_back(memory >= 0 ? memory : -1 - number);
    sample.structure.push_back(sample.sources.back());
    sample.numbers.push_back(offset);
    ++slot;
  }
}

Sample Sampler::at(const Point& point) {
  Sample sample;
  jit::Graph graph;
  const auto refuse = [&](const auto& error) -> Sample {
    if (purpose_ == Purpose::warming) {
      Sample refused;
      refused.refusal = std::current_exception();
      return refused;
    }
    if (point.empty()) throw error;
    fail<std::remove_cvref_t<decltype(error)>>(
        "export: at {}: {}; give the sizes a range in which it works", signature_.describe(point),
        error.what());
  };
  const Prepared::Body watched = [&](std::span<const Array> arguments) {
    runtime::Trace::current()->watch_shapes(reads_shapes_);
    return body_(arguments);
  };
  try {
    signature_.ports_at(point, ports_);
    sample.function = specialise(watched, device_, ports_.arguments(), ports_.destinations(),
                                 [&](const jit::Tape& tape) {
                                   graph = jit::decode(sample.tape = tape);
                                   sample.routines = runtime::routines_of(graph);
                                   return nullptr;
                                 });
  } catch (const ShapeError& error) {
    return refuse(error);
  } catch (const IndexError& error) {
    return refuse(error);
  }
  sample.outline = jit::outline_of(sample.tape);
  sample.structure = sample.outline.key;
  sample.structure.push_back(sample.function.adapts);
  for (const std::int32_t position : sample.outline.sizes)
    sample.numbers.push_back(sample.tape[position]);
  add_inputs(sample, graph);

  for (const auto& [type, is_number, array] : ports_.arguments())
    sample.pointers.push_back({type, {array.shape.begin(), array.shape.end()}});
  std::ranges::copy(sample.function.results, std::back_inserter(sample.pointers));
  for (const auto& [type, shape] : sample.pointers) {
    sample.structure.insert(sample.structure.end(), {static_cast<int>(type), std::ssize(shape)});
    sample.numbers.insert(sample.numbers.end(), shape.begin(), shape.end());
  }

  sample.scalar_types.resize(sample.function.traced.scalars.size(), uint64);
  for (const jit::GraphNode& node : graph.nodes) {
    if (node.kind == jit::NodeKind::scalar)
      sample.scalar_types[node.as<jit::ScalarAttributes>().value] = node.type;
  }
  add_scalars(sample);
  return sample;
}

}  // namespace ingot::dsl
