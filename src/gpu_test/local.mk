pkglibexec_PROGRAMS += eros-gpu-test
eros_gpu_test_SOURCES = src/gpu_test/main.c
eros_gpu_test_LDADD = libbase.la -ldl

# -rpath makes libtool build a shared library, which is never installed.
check_LTLIBRARIES += tests/unit/fake-cuda/libcuda.la
tests_unit_fake_cuda_libcuda_la_SOURCES = tests/unit/fake-cuda/fake.c
tests_unit_fake_cuda_libcuda_la_LDFLAGS = -version-info 1 -rpath /nonexistent

TESTS += tests/unit/gpu-test.bats
EXTRA_DIST += tests/unit/gpu-test.bats
