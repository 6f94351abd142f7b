// Finding where a NaN comes from. See docs/debugging.md.
#pragma once

#include <ingot/error.h>

namespace ingot {

/// What checking has found: a NaN or an infinity that is made from finite values, or borrowed
/// memory that has changed beneath a pending expression.
class CheckError : public Error {
 public:
  using Error::Error;
};

/// While it lives, this thread computes and checks each operation as it is recorded. Outside every
/// such scope INGOT_CHECK decides, which is 0 or 1.
class Checking {
 public:
  explicit Checking(bool enabled = true);
  Checking(const Checking&) = delete;
  Checking& operator=(const Checking&) = delete;
  /// A function of many operations may make a NaN and then drop it, so its result is judged at its
  /// next use. If that result outlives the scope, this throws.
  ~Checking() noexcept(false);

 private:
  bool before_;
  int exceptions_;
};

}  // namespace ingot
