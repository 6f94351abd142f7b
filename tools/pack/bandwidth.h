// `ingot-bandwidth DEVICE [MEBIBYTES]`: large elementwise kernels against the device's own copy.
#pragma once

namespace ingot::bench {

int bandwidth_main(int argc, char** argv);

}  // namespace ingot::bench
