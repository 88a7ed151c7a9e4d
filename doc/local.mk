# The pages link to each other, so every build installs them all.
dist_doc_DATA = \
	CHANGELOG.md \
	CONTRIBUTING.md \
	README.md \
	doc/admin.md \
	doc/architecture.md \
	doc/benchmarks.md \
	doc/cache.md \
	doc/checkpoints.md \
	doc/discover.md \
	doc/fit.md \
	doc/forecast.md \
	doc/frameworks.md \
	doc/glossary.md \
	doc/graph.md \
	doc/jobs.md \
	doc/limits.md \
	doc/owners.md \
	doc/paths.md \
	doc/policy.md \
	doc/power.md \
	doc/sandbox.md \
	doc/seeing.md \
	doc/slurm.md \
	doc/text.md \
	doc/timeline.svg \
	doc/traffic.md \
	doc/tutorial.md \
	doc/view.md \
	doc/workload-speed.md \
	doc/workloads.md
EXTRA_DIST += doc/timeline.sh
TESTS += tests/package/links.bats

man_pages = \
	doc/man/eros.1 \
	doc/man/eros-bind.1 \
	doc/man/eros-checkpoint.1 \
	doc/man/eros-disable.1 \
	doc/man/eros-doctor.1 \
	doc/man/eros-enable.1 \
	doc/man/eros-fetch.1 \
	doc/man/eros-fit.1 \
	doc/man/eros-forecast.1 \
	doc/man/eros-hook.1 \
	doc/man/eros-init.1 \
	doc/man/eros-lend.1 \
	doc/man/eros-metrics.1 \
	doc/man/eros-notify.1 \
	doc/man/eros-paths.1 \
	doc/man/eros-pause.1 \
	doc/man/eros-plan.1 \
	doc/man/eros-resume.1 \
	doc/man/eros-sandbox.1 \
	doc/man/eros-status.1 \
	doc/man/eros-traffic.1 \
	doc/man/eros-wake.1 \
	doc/man/eros-why.1 \
	doc/man/eros.conf.5 \
	doc/man/eros-files.7 \
	doc/man/eros-job.7 \
	doc/man/eros-agent.8 \
	doc/man/eros-plugins.8 \
	doc/man/erosd.8
if WORKLOADS
man_pages += doc/man/eros-demo.1 doc/man/eros-kg.1 doc/man/eros-split.1 doc/man/eros-kg-files.5
endif

if HAVE_SCDOC
man_MANS = $(man_pages)
endif
$(man_pages): %: %.scd Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SCDOC) <$< >$@.new && mv $@.new $@

# Not from man_pages, since a release must have the pages of parts that this build leaves out.
EXTRA_DIST += $(wildcard $(srcdir)/doc/man/*.scd)
CLEANFILES += $(man_pages)
