# None links libslurm: the daemon that loads a plugin supplies Slurm's symbols. The export
# lists keep our names and the daemon's from standing in for each other. Unused parts of our
# libraries are dropped, so that `nm -u` shows an admin all that a plugin can do.
slurmplugin_LTLIBRARIES = job_submit_eros.la job_submit_eros_first.la node_features_eros.la \
	spank_eros.la
plugin_ldflags = -module -avoid-version -Wl,--as-needed -Wl,--gc-sections

job_submit_shared_sources = \
	plugins/job_submit/descriptor.c plugins/job_submit/descriptor.h \
	plugins/job_submit/origin.c plugins/job_submit/origin.h \
	plugins/job_submit/site.c plugins/job_submit/site.h \
	plugins/job_submit/variables.c plugins/job_submit/variables.h
job_submit_eros_la_SOURCES = $(job_submit_shared_sources) \
	plugins/job_submit/files.c plugins/job_submit/files.h \
	plugins/job_submit/plugin.c \
	plugins/job_submit/rewrite.c plugins/job_submit/rewrite.h
job_submit_eros_la_LDFLAGS = $(plugin_ldflags) \
	-export-symbols-regex '^(plugin_(name|type|version)|job_submit|job_modify|fini)$$'
job_submit_eros_la_LIBADD = libjobdesc.la $(PLANNER_LIBS) libbase.la

job_submit_eros_first_la_SOURCES = $(job_submit_shared_sources) plugins/job_submit/first.c
job_submit_eros_first_la_LDFLAGS = $(plugin_ldflags) \
	-export-symbols-regex '^(plugin_(name|type|version)|job_submit|job_modify)$$'
job_submit_eros_first_la_LIBADD = $(job_submit_eros_la_LIBADD)

node_features_eros_la_SOURCES = \
	plugins/node_features/plugin.c \
	plugins/node_features/reboot.c
node_features_eros_la_LDFLAGS = $(plugin_ldflags) \
	-export-symbols-regex '^(plugin_(name|type|version)$$|node_features_p_)'
node_features_eros_la_LIBADD = libgpu.la $(PLANNER_LIBS) libbase.la

spank_eros_la_SOURCES = \
	plugins/spank/hold.c plugins/spank/hold.h \
	plugins/spank/homes.c plugins/spank/homes.h \
	plugins/spank/job_user.c plugins/spank/job_user.h \
	plugins/spank/mount_point.c plugins/spank/mount_point.h \
	plugins/spank/mounts.c plugins/spank/mounts.h \
	plugins/spank/namespace.c plugins/spank/namespace.h \
	plugins/spank/plugin.c \
	plugins/spank/priority.c plugins/spank/priority.h \
	plugins/spank/sharing.c plugins/spank/sharing.h \
	plugins/spank/step.c plugins/spank/step.h \
	plugins/spank/submit.c plugins/spank/submit.h \
	plugins/spank/variables.c plugins/spank/variables.h \
	plugins/spank/view.c plugins/spank/view.h \
	plugins/spank/view_socket.c plugins/spank/view_socket.h
spank_eros_la_SOURCES += src/lib/net/address.c src/lib/net/claim.c src/lib/net/digest.c
spank_eros_la_LDFLAGS = $(plugin_ldflags) \
	-export-symbols-regex '^(plugin_(name|type|version)$$|spank_plugin_version$$|slurm_spank_)'
spank_eros_la_CFLAGS = $(AM_CFLAGS) $(CRYPTO_CFLAGS)
spank_eros_la_LIBADD = libprocess.la libcredential.la $(CRYPTO_LIBS) $(PLANNER_LIBS) libbase.la

check_PROGRAMS += tests/fuzz/submission
TESTS += tests/fuzz/submission
tests_fuzz_submission_SOURCES = tests/fuzz/submission.c $(job_submit_eros_la_SOURCES)
# With flags of its own it gets objects of its own, apart from libtool's.
tests_fuzz_submission_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_submission_LDADD = libfuzz.la $(job_submit_eros_la_LIBADD) $(SLURM_LIBS)
