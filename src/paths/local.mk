noinst_LTLIBRARIES += libpaths.la
libpaths_la_SOURCES = \
	src/paths/endpoints.c src/paths/endpoints.h \
	src/paths/probe.c src/paths/probe.h \
	src/paths/reach.c src/paths/reach.h
paths_libraries = libpaths.la libnet.la libplan.la libbase.la

libcontroller_la_SOURCES += \
	src/controller/contact.c src/controller/contact.h \
	src/controller/gauge.c src/controller/gauge.h \
	src/controller/links.c src/controller/links.h \
	src/controller/paths.c src/controller/paths.h
erosd_LDADD += $(paths_libraries)

eros_agent_SOURCES += src/node/gauge.c src/node/gauge.h src/node/steps.c src/node/steps.h
eros_agent_LDADD += $(paths_libraries)

eros_SOURCES += src/cli/paths.c src/cli/paths.h
eros_LDADD += $(paths_libraries)
eros_launch_LDADD += $(paths_libraries)

check_PROGRAMS += tests/fuzz/heartbeat
TESTS += tests/fuzz/heartbeat tests/cluster/paths.bats
tests_fuzz_heartbeat_LDADD = libfuzz.la $(erosd_LDADD)

.PHONY: bench-paths
bench-paths: stage
	$(run_scheduler_bench)/paths.py $(BENCH_FLAGS)

EXTRA_DIST += \
	tests/bench/scheduler/heartbeats.py \
	tests/bench/scheduler/paths.py \
	tests/cluster/paths.bats
dist_doc_DATA += doc/paths.md
man_pages += doc/man/eros-paths.1
