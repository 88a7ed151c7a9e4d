noinst_LTLIBRARIES += libdoctor.la
libdoctor_la_SOURCES = \
	src/cli/doctor/accounts.c \
	src/cli/doctor/check_desktop.c \
	src/cli/doctor/check_gpu.c \
	src/cli/doctor/check_identity.c \
	src/cli/doctor/check_install.c \
	src/cli/doctor/check_network.c \
	src/cli/doctor/check_slurm_conf.c \
	src/cli/doctor/check_state.c \
	src/cli/doctor/check_wake.c \
	src/cli/doctor/checks.h \
	src/cli/doctor/exam.c src/cli/doctor/exam.h \
	src/cli/doctor/facts.c src/cli/doctor/facts.h \
	src/cli/doctor/facts_damage.c \
	src/cli/doctor/facts_interfaces.c \
	src/cli/doctor/facts_slurm.c \
	src/cli/doctor/plugin_file.c src/cli/doctor/plugin_file.h \
	src/cli/doctor/probe.c src/cli/doctor/probe.h
libdoctor_la_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(MUNGE_CFLAGS) \
	-DSLURM_OWN_PLUGIN_DIR='"$(slurmownplugindir)"'
libdoctor_la_LIBADD = $(ELF_LIBS) -lm

check_PROGRAMS += tests/unit/exam tests/unit/wrap
TESTS += tests/unit/exam tests/unit/wrap
tests_unit_exam_LDADD = libdoctor.la libadmin.la libnet.la $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_unit_wrap_SOURCES = tests/unit/wrap.c src/cli/wrap.c
tests_unit_wrap_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_wrap_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)

check_LTLIBRARIES += tests/cluster/stale-plugin.la
tests_cluster_stale_plugin_la_LDFLAGS = -module -avoid-version -rpath /nonexistent

TESTS += tests/cluster/doctor.bats tests/cluster/seeing.bats
EXTRA_DIST += tests/cluster/doctor.bats tests/cluster/seeing.bats
