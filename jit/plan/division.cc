#include "jit/plan/division.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::jit {
namespace {

struct Division {
  double work = 0;
  double busiest = 0;
  double bytes = 0;
  int calls = 0;

  void add(const Launch& launch, int cores) {
    bytes += launch.bytes_read.estimate() + launch.bytes_written.estimate();
    calls += launch.call ? 1 : 0;
    if (launch.call || launch.groups == 0) return;
    work += launch.work.estimate();
    busiest += launch.work.estimate() / launch.groups.estimate() *
               ceil_divide(launch.groups, cores).estimate();
  }

  void add(const Chain& chain, std::span<const Launch> links) {
    std::vector<std::int64_t> rows(links.size(), 1);
    for (const auto* strips : {&chain.strips, &chain.scattered}) {
      for (const Chain::Strip& strip : *strips) {
        for (const auto [link, begin, end] : strip) rows[link] = std::max(rows[link], end);
      }
    }
    const auto work_of = [&](const Chain::Strip& strip) {
      double total = 0;
      for (const auto [link, begin, end] : strip)
        total += links[link].work.estimate() * static_cast<double>(end - begin) /
                 static_cast<double>(rows[link]);
      work += total;
      return total;
    };
    for (const Chain::Strip& strip : chain.scattered) busiest += work_of(strip);
    std::vector<double> workers(chain.workers);
    for (const Chain::Strip& strip : chain.strips)
      *std::ranges::min_element(workers) += work_of(strip);
    busiest += std::ranges::max(workers);
    bytes += links.front().bytes_read.estimate() + links.back().bytes_written.estimate();
  }
};

}  // namespace

std::string describe_division(const Plan& plan, int cores) {
  Division division;
  for (int number = 0; const Launch& launch : plan.launches) {
    if (std::ranges::none_of(plan.chains, [&](const Chain& chain) { return chain.holds(number); }))
      division.add(launch, cores);
    ++number;
  }
  for (const Chain& chain : plan.chains)
    division.add(chain, std::span(plan.launches).subspan(chain.first, chain.count));
  return fmt::format(
      "modelled on {} cores: {:.0f} instructions, {:.0f} on the busiest core, {:.0f} bytes, {} "
      "library calls\n",
      cores, division.work, division.busiest, division.bytes, division.calls);
}

}  // namespace ingot::jit
