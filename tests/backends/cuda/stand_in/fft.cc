// The calls of cuFFT that Ingot makes, from their definitions and with their documented demands.
#include <complex>
#include <map>
#include <mutex>
#include <numbers>

#include "tests/backends/cuda/stand_in/application.h"
#include "tests/backends/cuda/stand_in/injection.h"

namespace {

using stand_in::are_aligned;
using stand_in::transfer;
using Number = std::complex<double>;

struct Plan {
  int length = 0;
  int type = 0;
  int count = 0;
  void* stream = nullptr;
  bool allocates = true;
  void* work_area = nullptr;

  [[nodiscard]] std::size_t work_bytes() const { return length > 2 ? 8UL * length * count : 0; }
};

std::mutex mutex;
std::map<int, Plan> plans;

template <class In, class Out>
bool transform(const Plan& plan, void* from, void* to, int direction) {
  constexpr bool from_real = std::is_floating_point_v<In>;
  constexpr bool to_real = std::is_floating_point_v<Out>;
  const int n = plan.length;
  const int given = to_real ? n / 2 + 1 : n;
  const int wanted = from_real ? n / 2 + 1 : n;
  std::vector<In> in(given * plan.count);
  std::vector<Out> out(wanted * plan.count);
  std::vector<char> rubbish(plan.allocates ? 0 : plan.work_bytes(), -1);
  if (!rubbish.empty() && !transfer(rubbish, plan.work_area, plan.stream, true)) return false;
  if (!are_aligned(std::max(sizeof(In), sizeof(Out)), from, to) ||
      !transfer(in, from, plan.stream, false))
    return false;
  for (int at = 0; at < wanted * plan.count; ++at) {
    Number total = 0;
    for (int k = 0; k < n; ++k) {
      const In* const row = &in[at / wanted * given];
      total += (k < given ? Number(row[k]) : conj(Number(row[n - k]))) *
               std::polar(1.0, (from_real ? -2
                                : to_real ? 2
                                          : 2 * direction) *
                                   std::numbers::pi * (at % wanted * k % n) / n);
    }
    if constexpr (to_real) {
      const In* const row = &in[at / wanted * given];
      const bool is_hermitian = row[0].imag() == 0 && (n % 2 != 0 || row[n / 2].imag() == 0);
      out[at] = is_hermitian ? total.real() : NAN;
    } else {
      out[at] = total;
    }
  }
  in.assign(in.size(), NAN);
  return transfer(out, to, plan.stream, true) &&
         (!to_real || transfer(in, from, plan.stream, true));
}

}  // namespace

extern "C" {

int cufftCreate(int* plan) {
  static int latest = 0;
  const std::scoped_lock lock(mutex);
  plans[*plan = ++latest] = {};
  return 0;
}

int cufftSetAutoAllocation(int plan, int allocates) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).allocates = allocates != 0;
  return 0;
}

int cufftMakePlanMany(int number, int rank, const int* lengths, const int* in_layout,
                      int /*stride*/, int /*distance*/, const int* out_layout, int /*stride*/,
                      int /*distance*/, int type, int count, std::size_t* work_bytes) {
  if (const int error = stand_in::injected_error(__func__)) return error;
  const std::scoped_lock lock(mutex);
  Plan& plan = plans.at(number);
  plan = {lengths[0], type, count, plan.stream, plan.allocates};
  *work_bytes = plan.work_bytes();
  return rank == 1 && in_layout == nullptr && out_layout == nullptr ? 0 : 4;
}

int cufftSetWorkArea(int plan, void* area) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).work_area = area;
  return 0;
}

int cufftSetStream(int plan, void* stream) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).stream = stream;
  return 0;
}

int cufftXtExec(int number, void* from, void* to, int direction) {
  using Single = std::complex<float>;
  const std::map<int, decltype(&transform<float, Single>)> by_type = {
      {0x2a, transform<float, Single>},  {0x2c, transform<Single, float>},
      {0x29, transform<Single, Single>}, {0x6a, transform<double, Number>},
      {0x6c, transform<Number, double>}, {0x69, transform<Number, Number>}};
  const std::scoped_lock lock(mutex);
  const Plan& plan = plans.at(number);
  return by_type.at(plan.type)(plan, from, to, direction) ? 0 : 6;
}

int cufftDestroy(int plan) {
  const std::scoped_lock lock(mutex);
  return plans.erase(plan) == 1 ? 0 : 1;
}
}
