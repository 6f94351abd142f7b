{
  global: nvrtc*;
  local: *;
};
