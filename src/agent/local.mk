sbin_PROGRAMS += eros-agent
eros_agent_SOURCES = \
	src/agent/checkup.c src/agent/checkup.h \
	src/agent/gpu_watch.c src/agent/gpu_watch.h \
	src/agent/heartbeat.c src/agent/heartbeat.h \
	src/agent/inboxes.c src/agent/inboxes.h \
	src/agent/leave.c src/agent/leave.h \
	src/agent/link_measure.c src/agent/link_measure.h \
	src/agent/logind.c src/agent/logind.h \
	src/agent/main.c \
	src/agent/peer_server.c src/agent/peer_server.h \
	src/agent/reaper.c src/agent/reaper.h \
	src/agent/reporter.c src/agent/reporter.h \
	src/agent/summary.c src/agent/summary.h \
	src/agent/warning.c src/agent/warning.h \
	src/agent/host/cpu_groups.c src/agent/host/cpu_groups.h \
	src/agent/host/freezer.c src/agent/host/freezer.h \
	src/agent/host/idle_lock.c src/agent/host/idle_lock.h \
	src/agent/host/input.c src/agent/host/input.h \
	src/agent/host/jobs.c src/agent/host/jobs.h \
	src/agent/host/logins.c src/agent/host/logins.h \
	src/agent/host/reset.c src/agent/host/reset.h \
	src/agent/host/seat.c src/agent/host/seat.h \
	src/agent/host/steps.c src/agent/host/steps.h \
	src/agent/host/task_message.c src/agent/host/task_message.h \
	src/agent/machine/step.c src/agent/machine/step.h \
	src/agent/machine/tasks.c \
	src/agent/meter/gather.c \
	src/agent/meter/meter.c src/agent/meter/meter.h \
	src/agent/meter/post.c \
	src/agent/meter/traffic.c src/agent/meter/traffic.h \
	src/agent/owner/activity.c src/agent/owner/activity.h \
	src/agent/owner/activity_rules.c src/agent/owner/activity_rules.h \
	src/agent/owner/card.c src/agent/owner/card.h \
	src/agent/owner/desk.c src/agent/owner/desk.h \
	src/agent/owner/notify.c src/agent/owner/notify.h \
	src/agent/owner/owner_use.c src/agent/owner/owner_use.h \
	src/agent/owner/pause.c src/agent/owner/pause.h \
	src/agent/owner/pause_list.c src/agent/owner/pause_list.h \
	src/agent/owner/pause_state.c src/agent/owner/pause_state.h \
	src/agent/owner/plain_job.c src/agent/owner/plain_job.h \
	src/agent/owner/power.c src/agent/owner/power.h \
	src/agent/owner/cpu_demand.c src/agent/owner/cpu_demand.h \
	src/agent/owner/priority.c src/agent/owner/priority.h \
	src/agent/owner/rights.c src/agent/owner/rights.h \
	src/agent/owner/running.c src/agent/owner/running.h \
	src/agent/owner/term_list.c src/agent/owner/term_list.h \
	src/agent/owner/terms.c src/agent/owner/terms.h \
	src/agent/owner/week.c src/agent/owner/week.h \
	src/agent/owner/yield.c src/agent/owner/yield.h \
	src/agent/state/agent.c src/agent/state/agent.h \
	src/agent/state/local_attempt.c src/agent/state/local_attempt.h \
	src/agent/state/state_file.c src/agent/state/state_file.h \
	src/agent/work/account.c src/agent/work/account.h \
	src/agent/work/attempt_layout.c src/agent/work/attempt_layout.h \
	src/agent/work/commit.c src/agent/work/commit.h \
	src/agent/work/disk_filler.c \
	src/agent/work/disk_stop.c src/agent/work/disk_stop.h \
	src/agent/work/disk_use.c src/agent/work/disk_use.h \
	src/agent/work/disk_watch.c src/agent/work/disk_watch.h \
	src/agent/work/earlier.c src/agent/work/earlier.h \
	src/agent/work/held.c src/agent/work/held.h \
	src/agent/work/inputs.c src/agent/work/inputs.h \
	src/agent/work/live.c src/agent/work/live.h \
	src/agent/work/log.c src/agent/work/log.h \
	src/agent/work/looks.c src/agent/work/looks.h \
	src/agent/work/saves.c src/agent/work/saves.h \
	src/agent/work/seal.c \
	src/agent/work/send.c \
	src/agent/work/stage.c \
	src/agent/work/tasks.h \
	src/agent/work/user_cache.c src/agent/work/user_cache.h \
	src/agent/work/users_folder.c src/agent/work/users_folder.h \
	src/agent/work/view.c src/agent/work/view.h \
	src/agent/work/work_log.c src/agent/work/work_log.h \
	src/agent/work/work_tree.c src/agent/work/work_tree.h \
	src/agent/work/workers.c
eros_agent_CPPFLAGS = $(AM_CPPFLAGS) -DEROS_GPU_TEST='"$(pkglibexecdir)/eros-gpu-test"' \
	-DEROS_DESK='"$(pkglibexecdir)/eros-desk"' -DEROS_KG='"$(bindir)/eros-kg"'
eros_agent_LDADD = libdoctor.la libadmin.la libtraffic.la libstage.la \
	libnet.la libprocess.la $(PLANNER_LIBS) libgpu.la libservice.la libbase.la $(SYSTEMD_LIBS)

$(eros_agent_OBJECTS): Makefile

check_PROGRAMS += tests/unit/disk
TESTS += tests/unit/disk
tests_unit_disk_SOURCES = tests/unit/disk.c src/agent/work/disk_filler.c
tests_unit_disk_LDADD = libstage.la libnet.la libjob.la libconfig.la libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/terms
TESTS += tests/unit/terms tests/cluster/terms.bats
EXTRA_DIST += tests/cluster/terms.bats
tests_unit_terms_SOURCES = tests/unit/terms.c src/agent/host/input.c \
	src/agent/owner/activity_rules.c src/agent/owner/owner_use.c src/agent/owner/pause_list.c \
	src/agent/owner/term_list.c
tests_unit_terms_LDADD = libstage.la libnet.la libprocess.la $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/priority
TESTS += tests/unit/priority
tests_unit_priority_SOURCES = tests/unit/priority.c src/agent/host/cpu_groups.c
tests_unit_priority_LDADD = libprocess.la libbase.la $(CMOCKA_LIBS)
