bin_SCRIPTS += src/sandbox/demo/eros-demo
src/sandbox/demo/eros-demo: src/sandbox/demo/eros-demo.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/$@.in >$@ && chmod +x $@

demodir = $(pkgdatadir)/demo
dist_demo_DATA = src/sandbox/demo/glosses.awk src/sandbox/demo/hypotheses.sh src/sandbox/demo/wordnet.awk

EXTRA_DIST += src/sandbox/demo/eros-demo.in
CLEANFILES += src/sandbox/demo/eros-demo
