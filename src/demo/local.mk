bin_SCRIPTS += src/demo/eros-demo
src/demo/eros-demo: src/demo/eros-demo.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/$@.in >$@ && chmod +x $@

demodir = $(pkgdatadir)/demo
dist_demo_DATA = src/demo/glosses.awk src/demo/hypotheses.sh src/demo/wordnet.awk

EXTRA_DIST += src/demo/eros-demo.in
CLEANFILES += src/demo/eros-demo
