// Which repeated launches a device records, to queue them again with one call.
//
// A recording has its arguments built in, and costs as much to make as many launches. So one is
// made only for arguments that have come several times, as they do when a loop's buffers go round
// through the pool. Launches whose arguments never repeat pay for one look in a short list.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "runtime/execute/kernel_device.h"

namespace ingot::runtime {

/// The fewest consecutive kernels that are worth a recording.
inline constexpr int fewest_recorded_launches = 3;
/// A longer run takes several.
inline constexpr int most_recorded_launches = 128;

/// Those of one device. Any number of threads may use it.
class Recordings {
 public:
  /// The addresses and scalars of some launches.
  using Key = std::vector<std::uint64_t>;

  /// The keys with which one run of kernels was lately launched.
  class History {
    friend class Recordings;

    struct Entry {
      Key key;
      /// How many more plain launches come before it is recorded.
      int countdown = 0;
      bool was_recorded = false;
      std::weak_ptr<const Recording> recording;
    };

    /// The latest first.
    std::vector<Entry> entries_;
    /// The countdown of a new key. It doubles whenever a recorded one is forgotten.
    int patience_ = 4;
  };

  struct Found {
    std::shared_ptr<const Recording> recording;
    /// Whether the caller should now make one, and `keep` it.
    bool is_due = false;
  };

  /// Notes one more launch with this key.
  Found find(History& history, const Key& key);
  void keep(History& history, const Key& key, std::shared_ptr<const Recording> recording);

 private:
  BriefMutex mutex_;
  /// The oldest first.
  std::deque<std::shared_ptr<const Recording>> kept_;
};

}  // namespace ingot::runtime
