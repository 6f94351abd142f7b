#include "runtime/device/mirrors.h"

#include <algorithm>
#include <unordered_set>

#include "runtime/device/device.h"

namespace ingot::runtime {
namespace {

/// No buffer is released under its mutex, since that may call a deleter.
struct Registry {
  BriefMutex mutex;
  std::unordered_set<Mirrors*> tables;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

template <class Sites>
auto find_on(Sites& sites, const Device& device) {
  return std::ranges::find(sites, &device, [](const Site& site) { return &site.device(); });
}

std::optional<Site> take(std::vector<Site>& sites, const Device& device, std::int64_t holders) {
  const auto found = find_on(sites, device);
  if (found == sites.end() || found->buffer->references() != holders + 1) return std::nullopt;
  Site taken = std::move(*found);
  sites.erase(found);
  return taken;
}

}  // namespace

Mirrors::Mirrors(Site first) : copies_{std::move(first)} {
  const std::scoped_lock lock(registry().mutex);
  registry().tables.insert(this);
}

Mirrors::~Mirrors() {
  const std::scoped_lock lock(registry().mutex);
  registry().tables.erase(this);
}

Site Mirrors::nearest(const Device& device) const {
  const std::scoped_lock lock(registry().mutex);
  return *std::ranges::max_element(copies_, {}, [&](const Site& copy) {
    return std::pair(&copy.device() == &device, copy.device().is_host());
  });
}

std::optional<Site> Mirrors::find(const Device& device) const {
  const std::scoped_lock lock(registry().mutex);
  const auto found = find_on(copies_, device);
  return found == copies_.end() ? std::nullopt : std::optional(*found);
}

Site Mirrors::add(Site copy) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = find_on(copies_, copy.device());
  if (found != copies_.end()) return *found;
  copies_.push_back(std::move(copy));
  return copies_.back();
}

std::optional<Site> Mirrors::withdraw(const Device& device, std::int64_t holders) {
  const std::scoped_lock lock(registry().mutex);
  return take(copies_, device, holders);
}

std::int64_t Mirrors::spare_bytes(const Device& device) {
  const std::scoped_lock lock(registry().mutex);
  std::int64_t total = 0;
  for (const Mirrors* table : registry().tables) {
    const auto found = find_on(table->copies_, device);
    if (found != table->copies_.end() && found->buffer->references() == 1) {
      total += found->buffer->held_bytes();
    }
  }
  return total;
}

void Mirrors::drop_spares(const Device& device) {
  std::vector<Site> dropped;
  const std::scoped_lock lock(registry().mutex);
  for (Mirrors* table : registry().tables) {
    if (auto spare = take(table->copies_, device, 0)) dropped.push_back(std::move(*spare));
  }
}

}  // namespace ingot::runtime
