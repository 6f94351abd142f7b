// A bounded, thread-safe map from keys to things that are costly to make.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "jit/support/hash.h"
#include "runtime/support/fork.h"

namespace ingot::runtime {

/// `Key` is a vector or a string, compared in full. The least recently used entry goes first, and
/// lives on while a caller holds it.
template <class Key, class Value>
class Cache {
 public:
  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  /// On a miss, `make` runs once and outside the cache's lock, so it delays only those who want the
  /// same key. If it throws, the next caller tries again.
  template <class Make>
  std::shared_ptr<Value> get(const Key& key, Make make) {
    std::shared_ptr<Entry> entry;
    Order evicted;
    {
      const std::scoped_lock lock(mutex_);
      const std::shared_ptr<Entry>& found = find_or_add(key, evicted);
      if (found->ready.load(std::memory_order_acquire)) return found->value;
      entry = found;
    }
    const std::scoped_lock lock(entry->making);
    if (entry->value) return entry->value;
    std::shared_ptr<Value> made = make();
    if (!entry->value) entry->value = std::move(made);
    entry->ready.store(true, std::memory_order_release);
    return entry->value;
  }

  void erase(const Key& key) {
    Order dropped;
    const std::scoped_lock lock(mutex_);
    if (const auto entry = index_.extract(&key))
      dropped.splice(dropped.end(), order_, entry.mapped());
  }

  [[nodiscard]] bool contains(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return index_.contains(&key);
  }

  void clear() {
    Order dropped;
    const std::scoped_lock lock(mutex_);
    index_.clear();
    dropped.swap(order_);
  }

 private:
  struct Entry {
    Key key;
    /// `make` polls the embedder, whose signal handlers may ask for the same key.
    std::recursive_mutex making;
    std::atomic<bool> ready = false;
    std::shared_ptr<Value> value;
  };
  using Order = std::list<std::shared_ptr<Entry>>;

  struct ByContents {
    std::size_t operator()(const Key* key) const {
      return jit::hash_bytes(key->data(), key->size() * sizeof(typename Key::value_type));
    }
    bool operator()(const Key* a, const Key* b) const { return *a == *b; }
  };

  const std::shared_ptr<Entry>& find_or_add(const Key& key, Order& evicted) {
    if (const auto found = index_.find(&key); found != index_.end()) {
      order_.splice(order_.begin(), order_, found->second);
      return order_.front();
    }
    if (order_.size() == capacity_) {
      index_.erase(&order_.back()->key);
      evicted.splice(evicted.end(), order_, std::prev(order_.end()));
    }
    Order added = {std::make_shared<Entry>()};
    added.front()->key = key;
    index_.emplace(&added.front()->key, added.begin());
    order_.splice(order_.begin(), added);
    return order_.front();
  }

  std::size_t capacity_;
  BriefMutex mutex_;
  Order order_;
  std::unordered_map<const Key*, typename Order::iterator, ByContents, ByContents> index_;
};

}  // namespace ingot::runtime
