#include "tools/cli/commands.h"

int main(int argc, char** argv) { return ingot::cli::run_command({argv + 1, argv + argc}); }
