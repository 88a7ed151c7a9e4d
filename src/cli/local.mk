fetch_sources = \
	src/cli/fetch/choice.c \
	src/cli/fetch/fetch.h \
	src/cli/fetch/folder.c \
	src/cli/fetch/list.c \
	src/cli/fetch/plan.c \
	src/cli/fetch/rounds.c

bin_PROGRAMS += eros
eros_SOURCES = \
	src/cli/admin/command.c \
	src/cli/ask.c src/cli/ask.h \
	src/cli/checkpoint.c \
	src/cli/commands.h \
	src/cli/doctor/command.c \
	src/cli/fetch/command.c $(fetch_sources) \
	src/cli/fit/command.c src/cli/fit/question.h \
	src/cli/fit/kg.c src/cli/fit/link.c src/cli/fit/report.c \
	src/cli/forecast/command.c src/cli/forecast/print.c \
	src/cli/forecast/report.c src/cli/forecast/report.h \
	src/cli/init.c \
	src/cli/job_script.c src/cli/job_script.h \
	src/cli/lend.c \
	src/cli/main.c \
	src/cli/metrics.c \
	src/cli/notify.c \
	src/cli/operands.c src/cli/operands.h \
	src/cli/paths.c \
	src/cli/pause.c \
	src/cli/plan/command.c src/cli/plan/files.c src/cli/plan/files.h \
	src/cli/sbatch_lines.c src/cli/sbatch_lines.h \
	src/cli/show.c src/cli/show.h \
	src/cli/status.c \
	src/cli/status_here.c src/cli/status_here.h \
	src/cli/table.c src/cli/table.h \
	src/cli/traffic.c \
	src/cli/wake.c \
	src/cli/why.c \
	src/cli/wrap.c src/cli/wrap.h
eros_CPPFLAGS = $(AM_CPPFLAGS) $(SMARTCOLS_CFLAGS) \
	-DEROS_PLUGINDIR='"$(slurmplugindir)"' -DEROS_EXAMPLESDIR='"$(examplesdir)"'
eros_LDADD = libbind.la libdoctor.la libadmin.la libfit.la libmodel.la libforecast.la libgpu.la \
	libjobdesc.la libstage.la libnet.la $(PLANNER_LIBS) libbase.la \
	$(SMARTCOLS_LIBS) $(SLURM_LIBS) $(IN_JOB_LDFLAGS)

check_PROGRAMS += tests/unit/fetch
TESTS += tests/unit/fetch
tests_unit_fetch_SOURCES = tests/unit/fetch.c $(fetch_sources) src/cli/table.c src/cli/wrap.c
tests_unit_fetch_CPPFLAGS = $(AM_CPPFLAGS) $(SMARTCOLS_CFLAGS)
tests_unit_fetch_LDADD = \
	libstage.la libnet.la $(PLANNER_LIBS) libbase.la $(SMARTCOLS_LIBS) $(CMOCKA_LIBS)

# slurm.conf cannot pass a program arguments of our own, so each hook has a name.
power_hooks = src/cli/eros-resume src/cli/eros-resume-fail src/cli/eros-suspend
pkglibexec_SCRIPTS = $(power_hooks)
$(power_hooks): src/cli/eros-hook.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/src/cli/eros-hook.in >$@ && chmod +x $@

EXTRA_DIST += src/cli/eros-hook.in
CLEANFILES += $(power_hooks)
