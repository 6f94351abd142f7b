// Everything that Ingot throws.
#pragma once

#include <stdexcept>
#include <string>

namespace ingot {

/// A stretch of one line of a `Program`. Lines and columns count from 1, and columns and lengths
/// count characters. All are 0 for an error that is in no program.
struct SourceSpan {
  int line = 0;
  int column = 0;
  int length = 0;
};

/// The base of every failure. A call that throws has changed nothing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const std::string& message, SourceSpan span) : runtime_error(message), span_(span) {}

  /// The name, number or operator at fault.
  [[nodiscard]] SourceSpan span() const { return span_; }

 private:
  SourceSpan span_;
};

/// A value, option, setting or program that makes no sense.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// An element type that the operation does not take.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A host integer that does not fit the type that it would take.
class OverflowError : public TypeError {
 public:
  using TypeError::TypeError;
};

/// Shapes or axes that do not fit.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An axis that the array does not have.
class AxisError : public ShapeError {
 public:
  using ShapeError::ShapeError;
};

/// An index outside its axis.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// A matrix that is singular, is not positive definite, or otherwise has no such factorisation.
class LinAlgError : public Error {
 public:
  using Error::Error;
};

/// A device that is missing, lacks a feature, or failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A buffer that could not be allocated.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written, or whose contents are not what it claims.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A bug in Ingot, never the caller's mistake.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace ingot
