#include "runtime/device/budget.h"

#include <algorithm>
#include <cmath>

#include "jit/graph/graph.h"
#include "jit/support/fail.h"

namespace ingot::runtime {
namespace {

using jit::GraphNode;
using jit::NodeKind;

/// A transform of an awkward length becomes a convolution of twice that, in double precision.
constexpr double transform_bytes = 192;
/// The other libraries copy what they read and write, and need about as much again.
constexpr double library_copies = 4;

double size_of(const GraphNode& node) { return node.size().estimate(); }

double length_of_rows(const jit::Graph& graph, const GraphNode& call) {
  return std::max(graph[call.operands[0]].shape.back(), call.shape.back()).estimate();
}

double library_work(const jit::Graph& graph, const GraphNode& call, bool has_fast_transforms) {
  const GraphNode& first = graph[call.operands[0]];
  const jit::Procedure procedure = call.procedure();
  if (procedure == jit::Procedure::matmul) return size_of(call) * first.shape.back().estimate();
  const double elements = size_of(first) + size_of(call);
  if (procedure == jit::Procedure::sparse_matmul) return elements;
  if (jit::core_rank(procedure) == 2) {
    const double side = std::min(first.shape.end()[-2], first.shape.back()).estimate();
    return elements * side * (procedure >= jit::Procedure::svd ? 10 : 1);
  }
  const double length = length_of_rows(graph, call);
  return elements * (is_sorting(procedure) || has_fast_transforms ? 1 + std::log2(length) : length);
}

double library_bytes(const jit::Graph& graph, const GraphNode& call) {
  if (is_product(call.procedure())) return 0;
  if (is_fourier(call.procedure())) return transform_bytes * length_of_rows(graph, call);
  double bytes = call.bytes().estimate();
  for (const jit::NodeId id : call.operands) bytes += graph[id].bytes().estimate();
  return library_copies * bytes;
}

double kernel_work(const jit::Graph& graph, const GraphNode& node) {
  if (node.has_routine()) {
    double steps = 1;
    for (const jit::Size extent : node.steps()) steps *= extent.estimate();
    return steps * (1 + node.routine().weight.work);
  }
  if (node.kind == NodeKind::destination) return 0;
  if (node.kind == NodeKind::reduce) return size_of(graph[node.operands[0]]);
  if (node.kind == NodeKind::segment) return size_of(graph[node.operands[0]]) + size_of(node);
  if (node.kind != NodeKind::scatter) return size_of(node);
  const bool in_place = graph[node.operands[0]].kind == NodeKind::destination;
  return size_of(graph[node.operands[1]]) + (in_place ? 0 : size_of(node));
}

double checked_limit(std::string_view name, double limit) {
  if (limit < 0 || std::isnan(limit))
    fail<ArgumentError>("{} must be 0 or more, not {}", name, limit);
  return limit;
}

}  // namespace

Budget::Budget(const RunLimits& limits, RunUsage* usage)
    : max_bytes_(checked_limit("max_bytes", static_cast<double>(limits.max_bytes))),
      max_work_(checked_limit("max_work", limits.max_work)),
      usage_(usage),
      outer_(std::exchange(current_, this)) {
  ++count_;
}

Budget::~Budget() {
  if (usage_ != nullptr) *usage_ = {static_cast<std::int64_t>(std::min(peak_, 0x1p62)), spent_};
  --count_;
  current_ = outer_;
}

void Budget::require_work(double work) const {
  if (spent_ + work <= max_work_) return;
  fail<WorkLimitError>(
      "the program needs too much work: at least {:.0f} operations, and the limit is {:.0f}",
      spent_ + work, max_work_);
}

void Budget::require_room(double bytes) {
  if (held_ + bytes > max_bytes_) {
    fail<MemoryLimitError>(
        "the program needs too much memory: at least {:.0f} bytes, and the limit is {:.0f}",
        held_ + bytes, max_bytes_);
  }
  peak_ = std::max(peak_, held_ + bytes);
}

void Budget::require_results(double bytes) {
  if (bytes > max_bytes_) {
    fail<MemoryLimitError>(
        "the results need too much memory: {:.0f} bytes, and the limit is {:.0f}", bytes,
        max_bytes_);
  }
  peak_ = std::max(peak_, bytes);
}

void Budget::spend(double work) {
  require_work(work);
  spent_ += work;
}

void Budget::hold(const Buffer& buffer) {
  buffers_.insert(&buffer);
  held_ += static_cast<double>(buffer.held_bytes());
}

void Budget::let_go(const Buffer& buffer) {
  if (buffers_.erase(&buffer) > 0) held_ -= static_cast<double>(buffer.held_bytes());
}

Demand::Demand(const jit::Graph& graph, bool has_fast_transforms) {
  for (const GraphNode& node : graph.nodes) {
    // A loop charges for each step as it takes it.
    const bool is_call = node.kind == NodeKind::library && node.subplan() == nullptr;
    work += step_work +
            (is_call ? library_work(graph, node, has_fast_transforms) : kernel_work(graph, node));
    if (is_call) scratch_bytes = std::max(scratch_bytes, library_bytes(graph, node));
  }
}

}  // namespace ingot::runtime
