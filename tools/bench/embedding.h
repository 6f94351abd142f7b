// Times what an application feels: a small prepared call, and its first result.
#pragma once

#include <array>
#include <string_view>

namespace ingot::bench {

struct EmbeddingWorkload {
  std::string_view name;
  void (*report)();
};

void report_prepared();
/// It forks processes that must compile for themselves, so it comes before any other workload.
void report_start();

inline constexpr std::array<EmbeddingWorkload, 2> embedding_workloads = {
    {{"first_result", report_start}, {"prepared_256", report_prepared}}};

}  // namespace ingot::bench
