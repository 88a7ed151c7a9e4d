noinst_LTLIBRARIES += libadmin.la
libadmin_la_SOURCES = \
	src/cli/admin/change.c src/cli/admin/change.h \
	src/cli/admin/conf_edit.c src/cli/admin/conf_edit.h \
	src/cli/admin/first_conf.c src/cli/admin/first_conf.h \
	src/cli/admin/merge.c src/cli/admin/merge.h \
	src/cli/admin/plugstack.c src/cli/admin/plugstack.h \
	src/cli/admin/ports.c src/cli/admin/ports.h \
	src/cli/admin/release.c src/cli/admin/release.h \
	src/cli/admin/slurm_conf.c src/cli/admin/slurm_conf.h \
	src/cli/admin/unmerge.c

check_PROGRAMS += tests/unit/plugstack tests/unit/slurm_conf
TESTS += tests/unit/plugstack tests/unit/slurm_conf tests/cluster/enable.bats
tests_unit_plugstack_LDADD = libadmin.la libbase.la $(CMOCKA_LIBS)
tests_unit_slurm_conf_LDADD = libadmin.la libbase.la $(CMOCKA_LIBS)
EXTRA_DIST += tests/cluster/enable.bats

check_PROGRAMS += tests/fuzz/slurm_conf
TESTS += tests/fuzz/slurm_conf
tests_fuzz_slurm_conf_CPPFLAGS = $(AM_CPPFLAGS) -DFUZZ_EXAMPLES='"$(abs_top_builddir)/etc"'
tests_fuzz_slurm_conf_LDADD = libfuzz.la libadmin.la libbase.la
EXTRA_tests_fuzz_slurm_conf_DEPENDENCIES = etc/slurm.conf.eros etc/slurm-wake.conf.eros
