# `make check` replays each target's seeds. Under `make fuzz`, libFuzzer's main() comes first.
check_LTLIBRARIES += libfuzz.la
libfuzz_la_SOURCES = tests/fuzz/fuzz.h tests/fuzz/input.c tests/fuzz/replay.c
libfuzz_la_CPPFLAGS = $(AM_CPPFLAGS) -DFUZZ_SEEDS='"$(abs_top_srcdir)/tests/fuzz/seeds"'

check_PROGRAMS += tests/fuzz/config
TESTS += tests/fuzz/config
tests_fuzz_config_LDADD = libfuzz.la $(PLANNER_LIBS) libbase.la

.PHONY: fuzz
fuzz:
	$(srcdir)/tests/fuzz/run.sh $(FUZZ_TARGETS)

EXTRA_DIST += tests/fuzz/run.sh tests/fuzz/seeds
