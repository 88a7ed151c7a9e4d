# `make check` replays each target's seeds. Under `make fuzz`, libFuzzer's main() comes first.
check_LTLIBRARIES += libfuzz.la
libfuzz_la_SOURCES = tests/fuzz/fuzz.h tests/fuzz/input.c tests/fuzz/replay.c
libfuzz_la_CPPFLAGS = $(AM_CPPFLAGS) -DFUZZ_SEEDS='"$(abs_top_srcdir)/tests/fuzz/seeds"'

check_PROGRAMS += tests/fuzz/config
TESTS += tests/fuzz/config
tests_fuzz_config_LDADD = libfuzz.la $(PLANNER_LIBS) libbase.la

check_PROGRAMS += tests/fuzz/attempts tests/fuzz/terms
TESTS += tests/fuzz/attempts tests/fuzz/terms
tests_fuzz_attempts_SOURCES = tests/fuzz/attempts.c src/agent/state/state_file.c \
	src/agent/machine/step.c src/agent/machine/tasks.c
tests_fuzz_attempts_LDADD = libfuzz.la $(erosd_LDADD)
tests_fuzz_terms_SOURCES = tests/fuzz/terms.c src/agent/owner/pause_list.c \
	src/agent/owner/term_list.c src/agent/owner/week.c
tests_fuzz_terms_LDADD = libfuzz.la libstage.la $(PLANNER_LIBS) libbase.la

check_PROGRAMS += tests/fuzz/meeting tests/fuzz/options tests/fuzz/plugstack
TESTS += tests/fuzz/meeting tests/fuzz/options tests/fuzz/plugstack
tests_fuzz_meeting_LDADD = libfuzz.la libjob.la libbase.la
tests_fuzz_options_LDADD = libfuzz.la libbase.la
tests_fuzz_plugstack_LDADD = libfuzz.la libadmin.la libbase.la

check_PROGRAMS += tests/fuzz/digests tests/fuzz/proc
TESTS += tests/fuzz/digests tests/fuzz/proc
tests_fuzz_digests_LDADD = libfuzz.la libstage.la libnet.la libbase.la
tests_fuzz_proc_SOURCES = tests/fuzz/proc.c src/agent/host/freezer.c
tests_fuzz_proc_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=file_read,--wrap=kernel_file_write
tests_fuzz_proc_LDADD = libfuzz.la libtraffic.la libprocess.la libbase.la

# tests/kg/local.mk has the targets that need eros-kg.
tests_fuzz_model_SOURCES = tests/fuzz/model.c tests/fuzz/trained_model.c tests/fuzz/trained_model.h

.PHONY: fuzz
fuzz:
	$(srcdir)/tests/fuzz/run.sh $(FUZZ_TARGETS)

EXTRA_DIST += tests/fuzz/run.sh tests/fuzz/seeds tests/fuzz/values.dict
