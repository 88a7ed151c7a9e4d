check_PROGRAMS += tests/kernels/ops
TESTS += tests/kernels/ops
tests_kernels_ops_LDADD = libkernels.la $(emulated_backend) $(CMOCKA_LIBS)
