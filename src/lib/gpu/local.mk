noinst_LTLIBRARIES += libgpu.la
libgpu_la_SOURCES = \
	src/lib/gpu/card_sample.c src/lib/gpu/card_sample.h \
	src/lib/gpu/card_use.c src/lib/gpu/card_use.h \
	src/lib/gpu/idle_load.c src/lib/gpu/idle_load.h \
	src/lib/gpu/inventory.c src/lib/gpu/inventory.h \
	src/lib/gpu/nvml.c src/lib/gpu/nvml.h
libgpu_la_LIBADD = -ldl

# -rpath makes libtool build a shared library, which is never installed.
FAKE_NVML = tests/unit/fake-nvml/libnvidia-ml.la
check_LTLIBRARIES += tests/unit/fake-nvml/libnvidia-ml.la
tests_unit_fake_nvml_libnvidia_ml_la_SOURCES = \
	tests/unit/fake-nvml/fake.c tests/unit/fake-nvml/fake.h
tests_unit_fake_nvml_libnvidia_ml_la_LDFLAGS = -version-info 1 -rpath /nonexistent

check_PROGRAMS += tests/unit/gpu_inventory tests/unit/gpu_absent tests/unit/card_use
TESTS += tests/unit/gpu_inventory tests/unit/gpu_absent tests/unit/card_use
tests_unit_gpu_inventory_LDADD = libgpu.la libbase.la $(FAKE_NVML) $(CMOCKA_LIBS)
tests_unit_gpu_absent_LDADD = libgpu.la libbase.la $(CMOCKA_LIBS)
tests_unit_card_use_LDADD = libgpu.la libbase.la $(CMOCKA_LIBS)
