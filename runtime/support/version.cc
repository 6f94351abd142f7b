#include <ingot/version.h>

const char* ingot::version() { return "0.1.0"; }
