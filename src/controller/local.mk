noinst_LTLIBRARIES += libcontroller.la
libcontroller_la_SOURCES = \
	src/controller/attempt.c src/controller/attempt.h \
	src/controller/begin.c \
	src/controller/blob_routes.c src/controller/blob_routes.h \
	src/controller/checkup.c src/controller/checkup.h \
	src/controller/chores.c src/controller/chores.h \
	src/controller/cluster.c src/controller/cluster.h \
	src/controller/contact.c src/controller/contact.h \
	src/controller/controller.h \
	src/controller/counters.c src/controller/counters.h \
	src/controller/fields.c src/controller/fields.h \
	src/controller/filename.c src/controller/filename.h \
	src/controller/gauge.c src/controller/gauge.h \
	src/controller/head_start.c src/controller/head_start.h \
	src/controller/heartbeat.c \
	src/controller/history.c src/controller/history.h \
	src/controller/history_routes.c \
	src/controller/janitor.c src/controller/janitor.h \
	src/controller/joblog.c src/controller/joblog.h \
	src/controller/ledger.c src/controller/ledger.h \
	src/controller/links.c src/controller/links.h \
	src/controller/metrics.c \
	src/controller/move.c src/controller/move.h \
	src/controller/node.c src/controller/node.h \
	src/controller/node_sync.c src/controller/node_sync.h \
	src/controller/offers.c \
	src/controller/outlook.c src/controller/outlook.h \
	src/controller/paths.c src/controller/paths.h \
	src/controller/pin.c \
	src/controller/power_routes.c \
	src/controller/power_save.c src/controller/power_save.h \
	src/controller/publish.c \
	src/controller/queue.c src/controller/queue.h \
	src/controller/reconcile.c src/controller/reconcile.h \
	src/controller/replan.c src/controller/replan.h \
	src/controller/reports.c src/controller/reports.h \
	src/controller/requeue.c src/controller/requeue.h \
	src/controller/routes.c src/controller/routes.h \
	src/controller/seeing.h \
	src/controller/sleep.c src/controller/sleep.h \
	src/controller/status.c src/controller/status.h \
	src/controller/store.c src/controller/store.h \
	src/controller/story.c src/controller/story.h \
	src/controller/summon.c src/controller/summon.h \
	src/controller/supervise.c src/controller/supervise.h \
	src/controller/survey.c src/controller/survey.h \
	src/controller/traffic.c src/controller/traffic.h \
	src/controller/verdict.c \
	src/controller/wake.c src/controller/wake.h \
	src/controller/why.c \
	src/controller/why_attempt.c \
	src/controller/why_pending.c \
	src/controller/withheld.c src/controller/withheld.h
libcontroller_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
libcontroller_la_LIBADD = $(SQLITE_LIBS) $(SLURM_LIBS)

sbin_PROGRAMS += erosd
erosd_SOURCES = src/controller/main.c
erosd_LDADD = libcontroller.la libdoctor.la libadmin.la libhabits.la libpaths.la libjobdesc.la \
	libstage.la libnet.la libplan.la libservice.la libbase.la

check_PROGRAMS += tests/unit/config tests/unit/demand tests/unit/steadiness
TESTS += tests/unit/config tests/unit/demand tests/unit/steadiness
tests_unit_config_LDADD = libplan.la libbase.la $(CMOCKA_LIBS)
tests_unit_steadiness_LDADD = libplan.la libbase.la $(CMOCKA_LIBS)
tests_unit_demand_LDADD = libplan.la libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/store
TESTS += tests/unit/store
tests_unit_store_LDADD = libcontroller.la libbase.la $(CMOCKA_LIBS)
