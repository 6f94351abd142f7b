// How the ranks of a distributed array reach each other. <ingot/mpi.h> makes one from a
// communicator.
#pragma once

#include <ingot/device.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace ingot {

/// One rank's end. Messages between two ranks arrive in the order in which they were sent.
class Network {
 public:
  virtual ~Network() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Whether messages may lie in this GPU's memory. If not, they go through the host.
  [[nodiscard]] virtual bool reaches(Device /*device*/) const { return false; }

  /// Both only begin a message. Its memory stays in use until `wait` has returned.
  virtual void send(std::span<const std::byte> message, int to) = 0;
  virtual void receive(std::span<std::byte> message, int from) = 0;
  virtual void wait() = 0;

  /// All ranks call it, and each number becomes the least that any has in its place.
  virtual void keep_least(std::span<std::int64_t> numbers) = 0;
};

}  // namespace ingot
