// How the stand-in's driver and a kernel compiled for the host call each other. This file also
// precedes each kernel's source, so it includes nothing.
#pragma once

namespace stand_in {

struct Position {
  unsigned x = 0;
};

/// What a kernel's threads need from the GPU.
struct Machine {
  Position thread;
  Position block;
  void (*barrier)(int line);
  unsigned (*shuffle)(unsigned mask, unsigned value, int lane, int width);
  /// Stops the grid with a CUDA error code, and does not return.
  void (*trap)(int error);
  float (*from_half)(unsigned short bits);
  unsigned short (*to_half)(float value);
};

struct Parameter {
  unsigned bytes;
  bool is_pointer;
};

/// A kernel's shared object exports one, as `stand_in_kernel`.
struct Kernel {
  Machine** machine;
  const Parameter* parameters;
  unsigned parameter_count;
  /// Runs one thread. Each argument is in the low bytes of its word.
  void (*run)(const unsigned long* words);
  char* shared_begin;
  char* shared_end;
};

}  // namespace stand_in
