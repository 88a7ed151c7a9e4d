noinst_LTLIBRARIES += libbind.la
libbind_la_SOURCES = \
	src/bind/placement.c src/bind/placement.h \
	src/bind/task.c src/bind/task.h \
	src/cli/bind.c src/cli/bind.h
libbind_la_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
libbind_la_LIBADD = $(HWLOC_LIBS)

check_PROGRAMS += tests/unit/bind
TESTS += tests/unit/bind
tests_unit_bind_CPPFLAGS = $(libbind_la_CPPFLAGS)
tests_unit_bind_LDADD = libbind.la libgpu.la libbase.la $(FAKE_NVML) $(CMOCKA_LIBS)
