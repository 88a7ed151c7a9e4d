noinst_LTLIBRARIES += libprocess.la
libprocess_la_SOURCES = \
	src/lib/process/priority.c src/lib/process/priority.h \
	src/lib/process/processes.c src/lib/process/processes.h

check_PROGRAMS += tests/unit/processes
TESTS += tests/unit/processes
tests_unit_processes_LDADD = libprocess.la libbase.la $(CMOCKA_LIBS)
