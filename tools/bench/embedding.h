// Times what an application feels: its first result, a formula that it has never seen, and prepared
// calls that take the place of its own loops.
#pragma once

#include <array>
#include <string_view>

namespace ingot::bench {

struct EmbeddingWorkload {
  std::string_view name;
  void (*report)();
};

void report_prepared();
void report_formulas();
void report_recurrence();
/// It forks processes that must compile for themselves, so it comes before any other workload.
void report_start();

inline constexpr std::array<EmbeddingWorkload, 4> embedding_workloads = {
    {{"first_result", report_start},
     {"new_formula", report_formulas},
     {"prepared_256", report_prepared},
     {"recurrence", report_recurrence}}};

}  // namespace ingot::bench
