dist_doc_DATA += doc/glossary.md doc/tutorial.md
TESTS += tests/package/links.bats

man_pages += \
	doc/man/eros.1 \
	doc/man/eros-bind.1 \
	doc/man/eros-checkpoint.1 \
	doc/man/eros-hook.1 \
	doc/man/eros-init.1 \
	doc/man/eros-lend.1 \
	doc/man/eros-notify.1 \
	doc/man/eros-pause.1 \
	doc/man/eros-plan.1 \
	doc/man/eros-resume.1 \
	doc/man/eros-sandbox.1 \
	doc/man/eros-wake.1 \
	doc/man/eros.conf.5 \
	doc/man/eros-files.7 \
	doc/man/eros-job.7 \
	doc/man/eros-agent.8 \
	doc/man/eros-plugins.8 \
	doc/man/erosd.8
if WORKLOADS
man_pages += doc/man/eros-demo.1 doc/man/eros-kg.1 doc/man/eros-split.1
endif

if HAVE_SCDOC
man_MANS = $(man_pages)
endif
$(man_pages): %: %.scd Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SCDOC) <$< >$@.new && mv $@.new $@

# Not from man_pages, since a release must have the pages of parts that this build leaves out.
EXTRA_DIST += $(wildcard $(srcdir)/doc/man/*.scd)
CLEANFILES += $(man_pages)
