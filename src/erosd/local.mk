noinst_LTLIBRARIES += liberosd.la
liberosd_la_SOURCES = \
	src/erosd/heartbeat.c src/erosd/heartbeat.h \
	src/erosd/reconcile.c src/erosd/reconcile.h \
	src/erosd/routes.c src/erosd/routes.h \
	src/erosd/attempts/array_tasks.c src/erosd/attempts/array_tasks.h \
	src/erosd/attempts/audit.c src/erosd/attempts/audit.h \
	src/erosd/attempts/begin.c \
	src/erosd/attempts/context.c src/erosd/attempts/context.h \
	src/erosd/attempts/disk_quota.c src/erosd/attempts/disk_quota.h \
	src/erosd/attempts/file_task.c src/erosd/attempts/file_task.h \
	src/erosd/attempts/filename.c src/erosd/attempts/filename.h \
	src/erosd/attempts/folder_route.c \
	src/erosd/attempts/handlers.h \
	src/erosd/attempts/joblog.c src/erosd/attempts/joblog.h \
	src/erosd/attempts/kept.c \
	src/erosd/attempts/launch_outcome.c src/erosd/attempts/launch_outcome.h \
	src/erosd/attempts/live_files.c src/erosd/attempts/live_files.h \
	src/erosd/attempts/lost_steps.c src/erosd/attempts/lost_steps.h \
	src/erosd/attempts/move.c src/erosd/attempts/move.h \
	src/erosd/attempts/node_orders.c src/erosd/attempts/node_orders.h \
	src/erosd/attempts/node_report.c \
	src/erosd/attempts/offers.c \
	src/erosd/attempts/peers.c src/erosd/attempts/peers.h \
	src/erosd/attempts/pin.c \
	src/erosd/attempts/place.c src/erosd/attempts/place.h \
	src/erosd/attempts/post.c src/erosd/attempts/post.h \
	src/erosd/attempts/publish.c \
	src/erosd/attempts/record.c src/erosd/attempts/record.h \
	src/erosd/attempts/resume.c \
	src/erosd/attempts/supervise.c src/erosd/attempts/supervise.h \
	src/erosd/attempts/sweeper.c src/erosd/attempts/sweeper.h \
	src/erosd/attempts/unclaimed.c src/erosd/attempts/unclaimed.h \
	src/erosd/attempts/verdict.c \
	src/erosd/attempts/view.c src/erosd/attempts/view.h \
	src/erosd/attempts/waiting_users.c src/erosd/attempts/waiting_users.h \
	src/erosd/machine/attempt.c src/erosd/machine/attempt.h \
	src/erosd/machine/catalogue.c src/erosd/machine/catalogue.h \
	src/erosd/machine/events.c \
	src/erosd/machine/facts.c \
	src/erosd/machine/job.c \
	src/erosd/machine/keeping.c \
	src/erosd/machine/orders.c src/erosd/machine/orders.h \
	src/erosd/machine/results.c \
	src/erosd/machine/rules.h \
	src/erosd/machine/start.c \
	src/erosd/machine/step.c src/erosd/machine/step.h \
	src/erosd/machine/stop.c \
	src/erosd/network/ledger.c src/erosd/network/ledger.h \
	src/erosd/network/link_measure.c src/erosd/network/link_measure.h \
	src/erosd/network/paths.c src/erosd/network/paths.h \
	src/erosd/network/traffic.c src/erosd/network/traffic.h \
	src/erosd/planning/dependencies.c src/erosd/planning/dependencies.h \
	src/erosd/planning/forecasts.c src/erosd/planning/forecasts.h \
	src/erosd/planning/job_variants.c src/erosd/planning/job_variants.h \
	src/erosd/planning/keep_nodes.c src/erosd/planning/keep_nodes.h \
	src/erosd/planning/limits.c src/erosd/planning/limits.h \
	src/erosd/planning/mail.c src/erosd/planning/mail.h \
	src/erosd/planning/policy.c src/erosd/planning/policy.h \
	src/erosd/planning/replan.c src/erosd/planning/replan.h \
	src/erosd/planning/replan_rules.c src/erosd/planning/replan_rules.h \
	src/erosd/planning/request.c src/erosd/planning/request.h \
	src/erosd/planning/reservations.c src/erosd/planning/reservations.h \
	src/erosd/planning/snapshots.c src/erosd/planning/snapshots.h \
	src/erosd/planning/steer.c src/erosd/planning/steer.h \
	src/erosd/planning/wake_for_jobs.c src/erosd/planning/wake_for_jobs.h \
	src/erosd/power/launch_faults.c src/erosd/power/launch_faults.h \
	src/erosd/power/node_sync.c src/erosd/power/node_sync.h \
	src/erosd/power/power_routes.c src/erosd/power/power_routes.h \
	src/erosd/power/requeue.c src/erosd/power/requeue.h \
	src/erosd/power/sleep.c src/erosd/power/sleep.h \
	src/erosd/power/wake.c src/erosd/power/wake.h \
	src/erosd/power/yield.c src/erosd/power/yield.h \
	src/erosd/reports/checkup.c src/erosd/reports/checkup.h \
	src/erosd/reports/explanation.c src/erosd/reports/explanation.h \
	src/erosd/reports/handlers.h \
	src/erosd/reports/history_routes.c \
	src/erosd/reports/metrics.c \
	src/erosd/reports/status.c src/erosd/reports/status.h \
	src/erosd/reports/throttle.c src/erosd/reports/throttle.h \
	src/erosd/reports/why.c \
	src/erosd/reports/why_attempt.c \
	src/erosd/reports/why_pending.c \
	src/erosd/state/attempt_migrate.c \
	src/erosd/state/attempt_row.c src/erosd/state/attempt_row.h \
	src/erosd/state/attempt_store.c src/erosd/state/attempt_store.h \
	src/erosd/state/attempts.c src/erosd/state/attempts.h \
	src/erosd/state/cluster.c src/erosd/state/cluster.h \
	src/erosd/state/contact.c src/erosd/state/contact.h \
	src/erosd/state/controller.h \
	src/erosd/state/counters.c src/erosd/state/counters.h \
	src/erosd/state/damaged.c src/erosd/state/damaged.h \
	src/erosd/state/history.c src/erosd/state/history.h \
	src/erosd/state/links.c src/erosd/state/links.h \
	src/erosd/state/node.c src/erosd/state/node.h \
	src/erosd/state/node_use.c src/erosd/state/node_use.h \
	src/erosd/state/power_save.c src/erosd/state/power_save.h \
	src/erosd/state/queue.c src/erosd/state/queue.h \
	src/erosd/state/slurm_address.c src/erosd/state/slurm_address.h \
	src/erosd/state/slurm_view.c src/erosd/state/slurm_view.h \
	src/erosd/state/store.c src/erosd/state/store.h \
	src/erosd/state/withheld.c src/erosd/state/withheld.h
liberosd_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
liberosd_la_LIBADD = $(SQLITE_LIBS) $(SLURM_LIBS)

sbin_PROGRAMS += erosd
erosd_SOURCES = src/erosd/main.c
erosd_LDADD = liberosd.la libdoctor.la libadmin.la libforecast.la libjobdesc.la \
	libstage.la libnet.la $(PLANNER_LIBS) libservice.la libbase.la

check_PROGRAMS += tests/unit/config tests/unit/demand tests/unit/steadiness
TESTS += tests/unit/config tests/unit/demand tests/unit/steadiness
tests_unit_config_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_steadiness_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_demand_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/store
TESTS += tests/unit/store
tests_unit_store_LDADD = liberosd.la libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/replan tests/unit/waking
TESTS += tests/unit/replan tests/unit/waking
tests_unit_replan_SOURCES = tests/unit/replan.c tests/unit/controller.c tests/unit/controller.h
tests_unit_waking_SOURCES = tests/unit/waking.c tests/unit/controller.c tests/unit/controller.h
tests_unit_replan_LDADD = $(erosd_LDADD) $(CMOCKA_LIBS)
tests_unit_waking_LDADD = $(erosd_LDADD) $(CMOCKA_LIBS)

TESTS += tests/unit/architecture.bats
EXTRA_DIST += tests/unit/architecture.bats
