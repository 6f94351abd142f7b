"""The environments in which a test runs on each OpenCL driver."""

OCLGRIND = {
    "INGOT_DISABLED_LIBRARIES": "clblast",
    "INGOT_TEST_DEVICES": "opencl",
    "INGOT_TEST_SIMULATED": "1",
    # Optimised code holds intrinsics that Oclgrind cannot run.
    "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
    "OCLGRIND_CHECK_API": "1",
    "OCLGRIND_DATA_RACES": "1",
    # Each work-item takes long to start, and small groups give small arrays several.
    "OCLGRIND_MAX_WGSIZE": "64",
    "OCLGRIND_NUM_THREADS": "1",
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
}

POCL = {
    "INGOT_TEST_DEVICES": "opencl",
    "OCL_ICD_VENDORS": "pocl.icd",
}
