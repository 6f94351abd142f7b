#include "runtime/execute/recordings.h"

#include <algorithm>

namespace ingot::runtime {
namespace {

constexpr std::size_t most_keys = 16;
constexpr std::size_t most_kept = 256;
/// After so many plain launches, a recording that is never used adds about a hundredth.
constexpr int most_patience = 1024;

}  // namespace

Recordings::Found Recordings::find(History& history, const Key& key) {
  const std::scoped_lock lock(mutex_);
  std::vector<History::Entry>& entries = history.entries_;
  auto found = std::ranges::find(entries, key, &History::Entry::key);
  if (found == entries.end()) {
    if (entries.size() < most_keys) entries.emplace_back();
    found = entries.end() - 1;
    found->key = key;
    if (std::exchange(found->was_recorded, false))
      history.patience_ = std::min(2 * history.patience_, most_patience);
    found->countdown = history.patience_;
    found->recording.reset();
  }
  std::rotate(entries.begin(), found, found + 1);

  History::Entry& entry = entries.front();
  if (std::shared_ptr<const Recording> recording = entry.recording.lock())
    return {std::move(recording)};
  if (--entry.countdown > 0) return {};
  // If the recording fails or is dropped, the next attempt is a long way off.
  entry.countdown = most_patience;
  entry.was_recorded = true;
  return {.is_due = true};
}

void Recordings::keep(History& history, const Key& key,
                      std::shared_ptr<const Recording> recording) {
  std::shared_ptr<const Recording> dropped;  // It outlives the lock.
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(history.entries_, key, &History::Entry::key);
  if (found != history.entries_.end()) found->recording = recording;
  kept_.push_back(std::move(recording));
  if (kept_.size() <= most_kept) return;
  dropped = std::move(kept_.front());
  kept_.pop_front();
}

}  // namespace ingot::runtime
