noinst_LTLIBRARIES += libpaths.la
libpaths_la_SOURCES = \
	src/paths/endpoints.c src/paths/endpoints.h \
	src/paths/probe.c src/paths/probe.h \
	src/paths/reach.c src/paths/reach.h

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
