noinst_LTLIBRARIES += libbind.la
libbind_la_SOURCES = \
	src/cli/bind/command.c \
	src/cli/bind/placement.c src/cli/bind/placement.h \
	src/cli/bind/task.c src/cli/bind/task.h
libbind_la_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
libbind_la_LIBADD = $(HWLOC_LIBS)

check_PROGRAMS += tests/unit/bind
TESTS += tests/unit/bind
tests_unit_bind_CPPFLAGS = $(libbind_la_CPPFLAGS)
tests_unit_bind_LDADD = libbind.la libgpu.la libbase.la $(FAKE_NVML) $(CMOCKA_LIBS)
