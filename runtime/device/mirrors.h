// The identical copies of one value's memory, at most one on each device.
//
// Each storage of the value holds the copy that it uses, and shares this table. So a copy that only
// the table refers to is spare: it saves a transfer, and may be dropped at any time.
#pragma once

#include <optional>
#include <vector>

#include "runtime/device/buffer.h"

namespace ingot::runtime {

/// Safe from any thread, with or without the graph lock.
class Mirrors {
 public:
  explicit Mirrors(Site first);
  Mirrors(const Mirrors&) = delete;
  Mirrors& operator=(const Mirrors&) = delete;
  ~Mirrors();

  /// The copy on the device. Failing that, the one that is the quickest to copy from.
  [[nodiscard]] Site nearest(const Device& device) const;
  [[nodiscard]] std::optional<Site> find(const Device& device) const;
  /// Keeps a copy unless its device has gained one meanwhile, and returns the one that is kept.
  Site add(Site copy);
  /// Takes the device's copy out of the table, if exactly `holders` others refer to it.
  std::optional<Site> withdraw(const Device& device, std::int64_t holders);

  static std::int64_t spare_bytes(const Device& device);
  static void drop_spares(const Device& device);

 private:
  std::vector<Site> copies_;
};

}  // namespace ingot::runtime
