bin_PROGRAMS += eros
eros_SOURCES = \
	src/cli/ask.c src/cli/ask.h \
	src/cli/checkpoint.c \
	src/cli/commands.h \
	src/cli/doctor.c \
	src/cli/enable.c \
	src/cli/fit.c src/cli/fit.h \
	src/cli/fit_link.c \
	src/cli/fit_report.c \
	src/cli/forecast.c src/cli/forecast.h \
	src/cli/forecast_print.c \
	src/cli/forecast_report.c \
	src/cli/main.c \
	src/cli/metrics.c \
	src/cli/paths.c \
	src/cli/pause.c \
	src/cli/plan.c \
	src/cli/sbatch_lines.c src/cli/sbatch_lines.h \
	src/cli/show.c src/cli/show.h \
	src/cli/status.c \
	src/cli/subject.c src/cli/subject.h \
	src/cli/table.c src/cli/table.h \
	src/cli/traffic.c src/cli/traffic.h \
	src/cli/traffic_print.c \
	src/cli/wake.c \
	src/cli/why.c \
	src/cli/wrap.c src/cli/wrap.h
eros_CPPFLAGS = $(AM_CPPFLAGS) $(SMARTCOLS_CFLAGS) \
	-DEROS_PLUGINDIR='"$(slurmplugindir)"' -DEROS_EXAMPLESDIR='"$(examplesdir)"'
eros_LDADD = libbind.la libdoctor.la libadmin.la libfit.la libforecast.la libgpu.la \
	libjobdesc.la libnet.la $(PLANNER_LIBS) libbase.la $(SMARTCOLS_LIBS) $(SLURM_LIBS) $(IN_JOB_LDFLAGS)

# slurm.conf cannot pass a program arguments of our own, so each hook has a name.
power_hooks = src/cli/eros-resume src/cli/eros-resume-fail src/cli/eros-suspend
pkglibexec_SCRIPTS = $(power_hooks)
$(power_hooks): src/cli/eros-hook.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/src/cli/eros-hook.in >$@ && chmod +x $@

EXTRA_DIST += src/cli/eros-hook.in
CLEANFILES += $(power_hooks)
