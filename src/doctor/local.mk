noinst_LTLIBRARIES += libdoctor.la
libdoctor_la_SOURCES = \
	src/doctor/accounts.c \
	src/doctor/check_gpu.c \
	src/doctor/check_identity.c \
	src/doctor/check_install.c \
	src/doctor/check_network.c \
	src/doctor/check_slurm_conf.c \
	src/doctor/check_wake.c \
	src/doctor/checks.h \
	src/doctor/exam.c src/doctor/exam.h \
	src/doctor/facts.c src/doctor/facts.h \
	src/doctor/facts_interfaces.c \
	src/doctor/facts_slurm.c \
	src/doctor/plugin_file.c src/doctor/plugin_file.h \
	src/doctor/probe.c src/doctor/probe.h
libdoctor_la_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(MUNGE_CFLAGS) \
	-DSLURM_OWN_PLUGIN_DIR='"$(slurmownplugindir)"'
libdoctor_la_LIBADD = $(ELF_LIBS) -lm

check_PROGRAMS += tests/unit/exam tests/unit/wrap
TESTS += tests/unit/exam tests/unit/wrap
tests_unit_exam_LDADD = libdoctor.la libadmin.la libnet.la libplan.la libbase.la $(CMOCKA_LIBS)
tests_unit_wrap_SOURCES = tests/unit/wrap.c src/cli/wrap.c
tests_unit_wrap_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_wrap_LDADD = libplan.la libbase.la $(CMOCKA_LIBS)

check_LTLIBRARIES += tests/cluster/stale-plugin.la
tests_cluster_stale_plugin_la_LDFLAGS = -module -avoid-version -rpath /nonexistent

TESTS += tests/cluster/doctor.bats tests/cluster/seeing.bats
EXTRA_DIST += tests/cluster/doctor.bats tests/cluster/seeing.bats

dist_doc_DATA += doc/seeing.md
man_pages += doc/man/eros-doctor.1 doc/man/eros-metrics.1 doc/man/eros-status.1 doc/man/eros-why.1
