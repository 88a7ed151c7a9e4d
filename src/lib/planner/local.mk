noinst_LTLIBRARIES += libplanner.la
libplanner_la_SOURCES = \
	src/lib/planner/absence.c src/lib/planner/absence.h \
	src/lib/planner/clique.c src/lib/planner/clique.h \
	src/lib/planner/crowding.c src/lib/planner/crowding.h \
	src/lib/planner/demand.c src/lib/planner/demand.h \
	src/lib/planner/holding_out.c src/lib/planner/holding_out.h \
	src/lib/planner/match.c src/lib/planner/match.h \
	src/lib/planner/planner.c src/lib/planner/planner.h \
	src/lib/planner/room.c src/lib/planner/room.h \
	src/lib/planner/steadiness.c src/lib/planner/steadiness.h \
	src/lib/planner/steering.c src/lib/planner/steering.h
# The planner, and the two that it stands on.
PLANNER_LIBS = libplanner.la libjob.la libconfig.la

check_PROGRAMS += tests/unit/directives tests/unit/planner
TESTS += tests/unit/directives tests/unit/planner
EXTRA_DIST += tests/unit/check.h
tests_unit_directives_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_planner_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/choice tests/fuzz/directives tests/fuzz/snapshot
TESTS += tests/unit/choice tests/fuzz/directives tests/fuzz/snapshot
EXTRA_DIST += tests/unit/random.h
tests_unit_choice_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_fuzz_directives_LDADD = libfuzz.la $(PLANNER_LIBS) libbase.la
tests_fuzz_snapshot_SOURCES = tests/fuzz/snapshot.c plugins/spank/sharing.c
tests_fuzz_snapshot_LDADD = libfuzz.la libnet.la libprocess.la $(PLANNER_LIBS) libbase.la

check_PROGRAMS += tests/unit/steering
TESTS += tests/unit/steering tests/cluster/steering.bats
EXTRA_DIST += tests/cluster/steering.bats
tests_unit_steering_LDADD = libjobdesc.la $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/worst_job
TESTS += tests/unit/worst_job
tests_unit_worst_job_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

TESTS += tests/cluster/linked.bats
EXTRA_DIST += tests/cluster/linked.bats

check_PROGRAMS += tests/unit/reasons tests/unit/room
TESTS += tests/unit/reasons tests/unit/room
tests_unit_reasons_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_room_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
