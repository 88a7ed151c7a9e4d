noinst_LTLIBRARIES += libtraffic.la
libtraffic_la_SOURCES = \
	src/lib/traffic/cgroup.c src/lib/traffic/cgroup.h \
	src/lib/traffic/interfaces.c src/lib/traffic/interfaces.h \
	src/lib/traffic/pacer.h \
	src/lib/traffic/queue_probe.c src/lib/traffic/queue_probe.h \
	src/lib/traffic/records.c src/lib/traffic/records.h \
	src/lib/traffic/sockets.h src/lib/traffic/sockets_maps.h \
	src/lib/traffic/throttle.c src/lib/traffic/throttle.h
libtraffic_la_CPPFLAGS = $(AM_CPPFLAGS) $(BPF_CFLAGS)
libtraffic_la_LIBADD = $(BPF_LIBS) -lm

if HAVE_BPF
libtraffic_la_SOURCES += src/lib/traffic/sockets.c
nodist_libtraffic_la_SOURCES = src/lib/traffic/sockets_object.c
else
libtraffic_la_SOURCES += src/lib/traffic/no_sockets.c
endif

# -g gives the types that the maps need. Debian keeps <asm/types.h> under the host's triplet.
src/lib/traffic/sockets.bpf.o: src/lib/traffic/sockets.bpf.c src/lib/traffic/sockets_maps.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) -target bpf -O2 -g -fdebug-prefix-map='$(abs_top_srcdir)'=. \
		-fdebug-compilation-dir=. $(WARNING_FLAGS) $(BPF_CFLAGS) -I$(top_srcdir)/src \
		-idirafter "/usr/include/$$($(CC) -print-multiarch)" \
		-c $(top_srcdir)/src/lib/traffic/sockets.bpf.c -o $@
src/lib/traffic/sockets_object.c: src/lib/traffic/sockets.bpf.o
	$(AM_V_GEN){ echo '#include <stddef.h>'; \
		echo '_Alignas(8) const unsigned char sockets_object[] = {'; \
		od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
		echo '}; const size_t sockets_object_size = sizeof sockets_object;'; } >$@
EXTRA_DIST += src/lib/traffic/sockets.bpf.c
CLEANFILES += src/lib/traffic/sockets.bpf.o src/lib/traffic/sockets_object.c

pkglibexec_PROGRAMS += eros-task-prolog
eros_task_prolog_SOURCES = src/lib/traffic/task_prolog.c
eros_task_prolog_LDFLAGS = $(IN_JOB_LDFLAGS)
eros_task_prolog_LDADD = libnet.la $(PLANNER_LIBS) libbase.la

check_PROGRAMS += tests/unit/traffic tests/unit/ledger tests/fuzz/traffic
TESTS += tests/unit/traffic tests/unit/ledger tests/fuzz/traffic tests/cluster/traffic.bats
tests_unit_traffic_LDADD = \
	libtraffic.la libprocess.la libnet.la $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_ledger_LDADD = liberosd.la libtraffic.la libbase.la $(CMOCKA_LIBS)
tests_fuzz_traffic_LDADD = libfuzz.la liberosd.la libbase.la
check_PROGRAMS += tests/cluster/flow
EXTRA_DIST += tests/cluster/traffic.bats

.PHONY: bench-throttle
bench-throttle: stage tests/cluster/flow
	$(run_scheduler_bench)/throttle.py tests/cluster/flow $(BENCH_FLAGS)
EXTRA_DIST += tests/bench/scheduler/throttle.py
