ACLOCAL_AMFLAGS = -I etc/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src -I$(top_srcdir) $(JSON_CFLAGS) $(SLURM_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_FLAGS)

# Each part adds to these in its own local.mk.
bin_PROGRAMS =
sbin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
dist_doc_DATA =
TESTS =
EXTRA_DIST =
CLEANFILES =
man_pages =
# For targets under a conditional, where automake allows no second .PHONY.
phony_targets =
.PHONY: $(phony_targets)

dist_doc_DATA += README.md doc/admin.md doc/architecture.md doc/power.md

include src/base/local.mk
include src/net/local.mk
include src/plan/local.mk
include src/jobdesc/local.mk
include src/stage/local.mk
include src/controller/local.mk
include src/node/local.mk
include src/launch/local.mk
include src/cli/local.mk
include etc/local.mk
include plugins/local.mk
include src/gpu/local.mk
include src/bind/local.mk
include src/sandbox/local.mk
include tests/cluster/local.mk
include tests/bench/scheduler/local.mk
include src/admin/local.mk
include src/cache/local.mk
include src/doctor/local.mk
include src/habits/local.mk
include src/paths/local.mk
include src/traffic/local.mk
include tests/matrix/local.mk

if WORKLOADS
include kernels/local.mk
include tests/kernels/local.mk
include src/demo/local.mk
include jobscripts/local.mk
include src/kg/local.mk
include src/kg/text/local.mk
include tests/kg/local.mk
include tests/reference/local.mk
include tests/bench/workloads.mk
endif

include src/fit/local.mk
include tests/fuzz/local.mk
include doc/local.mk
