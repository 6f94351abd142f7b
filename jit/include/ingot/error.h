// Everything that Ingot throws.
#pragma once

#include <stdexcept>

namespace ingot {

/// The base of every failure. A call that throws has changed nothing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
