// The entry point of every test binary, compiled once because doctest's runner is slow to build.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
