// Kernels that run one after another, as a CUDA graph.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backends/cuda/context.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::cuda {

/// Whether the driver is new enough, as those for CUDA 12 are.
bool has_graphs();

/// It is built by `add` and then `finish`, with no stream captured, so other threads go on working.
class Graph final : public runtime::Recording {
 public:
  explicit Graph(const Context& context);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() override;

  /// It copies the parameters, and keeps the code loaded.
  void add(const KernelNode& node, std::shared_ptr<runtime::CompiledKernel> code);
  void finish();
  void launch() const override;

 private:
  const Context& context_;
  std::vector<std::shared_ptr<runtime::CompiledKernel>> code_;
  GraphDraft draft_ = nullptr;
  GraphNode last_ = nullptr;
  GraphInstance instance_ = nullptr;
  /// The driver lets only one thread use a graph at a time.
  mutable std::mutex mutex_;
};

}  // namespace ingot::cuda
