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
TESTS =
EXTRA_DIST =
CLEANFILES =
# For targets under a conditional, where automake allows no second .PHONY.
phony_targets =
.PHONY: $(phony_targets)

include src/lib/base/local.mk
include src/lib/net/local.mk
include src/lib/config/local.mk
include src/lib/job/local.mk
include src/lib/model/local.mk
include src/lib/planner/local.mk
include src/lib/process/local.mk
include src/lib/slurm/local.mk
include src/lib/stage/local.mk
include src/erosd/local.mk
include src/agent/local.mk
include src/launch/local.mk
include src/gpu_test/local.mk
include src/desk/local.mk
include src/cli/local.mk
include etc/local.mk
include plugins/local.mk
include src/lib/gpu/local.mk
include src/cli/bind/local.mk
include src/sandbox/local.mk
include tests/cluster/local.mk
include tests/bench/scheduler/local.mk
include src/cli/admin/local.mk
include src/cli/doctor/local.mk
include src/lib/forecast/local.mk
include src/lib/traffic/local.mk
include tests/matrix/local.mk
include tests/unit/simulation/local.mk

if WORKLOADS
include kernels/local.mk
include tests/kernels/local.mk
include src/sandbox/demo/local.mk
include jobscripts/local.mk
include src/kg/local.mk
include src/kg/discover/local.mk
include src/kg/text/local.mk
include tests/kg/local.mk
include tests/reference/local.mk
include tests/frameworks/local.mk
include tests/bench/workloads.mk
endif

include src/cli/fit/local.mk
include tests/fuzz/local.mk
include doc/local.mk

check-local: check-TESTS
	@$(srcdir)/tests/results --skipped $(TEST_LOGS)
EXTRA_DIST += tests/results
