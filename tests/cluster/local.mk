# Each case of a bats file counts as one test. make -j runs the files side by side.
TEST_EXTENSIONS = .bats
BATS_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_COMPILER = env EROS_BUILD='$(abs_builddir)' EROS_TEST_BINDIR='$(stage)$(bindir)' bats
AM_BATS_LOG_FLAGS = --tap --print-output-on-failure

# A real install, which the sandbox mounts at the configured prefix.
stage = $(abs_builddir)/stage
check_DATA = stage
.PHONY: stage
stage: all-am
	$(AM_V_GEN)rm -rf '$(stage)' && umask 022 && \
		$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(stage)' >stage.log
CLEANFILES += stage.log
clean-local: clean-stage
.PHONY: clean-stage
clean-stage:
	rm -rf '$(stage)'

CLUSTER_TESTS = \
	tests/cluster/chaos.bats \
	tests/cluster/checkpoint.bats \
	tests/cluster/desk.bats \
	tests/cluster/failover.bats \
	tests/cluster/owner.bats \
	tests/cluster/shared-card.bats \
	tests/cluster/reload.bats \
	tests/cluster/saves.bats \
	tests/cluster/silence.bats \
	tests/cluster/sleep.bats \
	tests/cluster/tutorial.bats \
	tests/cluster/unfit.bats \
	tests/cluster/wake.bats \
	tests/cluster/yield.bats \
	tests/cluster/sandbox.bats

if WORKLOADS
CLUSTER_TESTS += \
	tests/cluster/complex-train.bats \
	tests/cluster/hypotheses.bats \
	tests/cluster/hypotheses-demo.bats \
	tests/cluster/lora-finetune.bats \
	tests/cluster/split.bats
endif

TESTS += $(CLUSTER_TESTS)
EXTRA_DIST += $(CLUSTER_TESTS) tests/cluster/helpers.bash
EXTRA_DIST += tests/cluster/fake_card.bash tests/cluster/seat.bash
EXTRA_DIST += tests/cluster/chaos.bash tests/cluster/chaos.sbatch

JOB_TESTS = \
	tests/cluster/absence.bats \
	tests/cluster/damage.bats \
	tests/cluster/disk.bats \
	tests/cluster/kept.bats \
	tests/cluster/launch.bats \
	tests/cluster/peer.bats \
	tests/cluster/cards.bats \
	tests/cluster/credentials.bats \
	tests/cluster/policy.bats \
	tests/cluster/priority.bats \
	tests/cluster/replan.bats \
	tests/cluster/signals.bats \
	tests/cluster/view.bats \
	tests/cluster/staging.bats \
	tests/cluster/submit.bats \
	tests/cluster/transfers.bats \
	tests/cluster/upgrade.bats
TESTS += $(JOB_TESTS)
EXTRA_DIST += $(JOB_TESTS) tests/cluster/jobs.bash tests/cluster/work.bash
EXTRA_DIST += tests/cluster/counter.bash tests/cluster/waking.bash tests/cluster/workers.bash

.PHONY: check-sanitized
check-sanitized:
	$(srcdir)/tests/sanitize/run
EXTRA_DIST += tests/sanitize/hooks.c tests/sanitize/run

check_LTLIBRARIES += tests/cluster/slow-users.la
tests_cluster_slow_users_la_LDFLAGS = -module -avoid-version -rpath /nonexistent
