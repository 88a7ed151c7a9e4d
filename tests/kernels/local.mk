check_PROGRAMS += tests/kernels/ops
TESTS += tests/kernels/ops
tests_kernels_ops_LDADD = libkernels.la $(emulated_backend) $(CMOCKA_LIBS)

check_PROGRAMS += tests/kernels/device
TESTS += tests/kernels/device
tests_kernels_device_LDADD = $(tests_kernels_ops_LDADD)

check_PROGRAMS += tests/kernels/tiles
TESTS += tests/kernels/tiles
tests_kernels_tiles_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_kernels_tiles_LDADD = $(tests_kernels_ops_LDADD)

check_PROGRAMS += tests/kernels/emulator
TESTS += tests/kernels/emulator
tests_kernels_emulator_SOURCES = tests/kernels/emulator.cc
tests_kernels_emulator_CXXFLAGS = $(EMULATOR_FLAGS)
tests_kernels_emulator_LDADD = $(tests_kernels_ops_LDADD)
