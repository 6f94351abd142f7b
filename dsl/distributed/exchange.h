// One round of messages. Nothing is sent until all the ranks have said that they are ready, so a
// failure on one leaves no other waiting.
#pragma once

#include <ingot/access.h>
#include <ingot/network.h>

#include <deque>
#include <functional>
#include <string_view>
#include <vector>

namespace ingot::dsl {

/// Runs `work` on every rank. It gives numbers that must be the same on all. If they differ, or it
/// throws on any rank, this throws on every one.
void agree(Network& network, std::string_view purpose,
           const std::function<std::vector<std::int64_t>()>& work);

/// An array's type and shape, for that.
std::vector<std::int64_t> form_of(const Array& x);

class Exchange {
 public:
  struct Post {
    std::vector<std::pair<int, Array>> outgoing;
    /// Each with an array of the form that will arrive.
    std::vector<std::pair<int, Array>> incoming;
  };

  /// Begins the messages that `fill` lists. Every rank must have the same `terms`.
  Exchange(Network& network, std::string_view purpose, const std::vector<std::int64_t>& terms,
           const std::function<void(Post&)>& fill);

  /// Waits, and gives what has arrived. It must be called.
  std::vector<Array> finish();

 private:
  class Message : detail::RawAccess {
   public:
    Message(Array& x, DType dtype, detail::AccessMode mode)
        : RawAccess(x, dtype, mode, {}),
          bytes(static_cast<std::byte*>(address()), size() * itemsize(dtype)) {}

    std::span<std::byte> bytes;
  };

  [[nodiscard]] Device route_for(Device device) const;

  Network& network_;
  Post post_;
  std::vector<Array> arrived_;
  std::deque<Message> messages_;
};

}  // namespace ingot::dsl
