# Under the prefix, where systemd looks too. Installing enables nothing.
systemdunitdir = $(prefix)/lib/systemd/system
systemdunit_DATA = etc/erosd.service etc/eros-agent.service etc/eros-metrics.service
dist_systemdunit_DATA = etc/eros-metrics.timer
slurmdunitdir = $(systemdunitdir)/slurmd.service.d
dist_slurmdunit_DATA = etc/slurmd.service.d/eros.conf

wakeexampledir = $(pkgdatadir)/examples
wakeexample_DATA = etc/slurm-wake.conf.eros

$(systemdunit_DATA) $(wakeexample_DATA): etc/%: etc/%.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $< >$@

EXTRA_DIST += $(systemdunit_DATA:=.in) $(wakeexample_DATA:=.in)
CLEANFILES += $(systemdunit_DATA) $(wakeexample_DATA)

# bash-completion loads the file that has a command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = etc/completion/eros etc/completion/eros-sandbox
if WORKLOADS
completion_DATA += etc/completion/eros-kg
endif
$(completion_DATA): etc/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@
EXTRA_DIST += etc/completion.bash
CLEANFILES += $(completion_DATA)

# Automake leaves the folders that it made.
uninstall-hook:
	find $(addprefix $(DESTDIR),$(pkgdatadir) $(pkglibexecdir) $(pkglibdir) $(docdir) \
		$(slurmdunitdir)) \
		-type d -empty -delete 2>/dev/null || true

# Builds from a release tarball, so the packages need nothing that a release lacks.
DEB_CONFIGURE_FLAGS = $(filter --with-cuda% --without-cuda --enable-werror, \
	$(shell ./config.status --config | tr -d "'"))
if !WORKLOADS
DEB_CONFIGURE_FLAGS += --disable-workloads
endif
.PHONY: deb
deb: dist-gzip
	rm -rf deb && mkdir deb && tar -C deb -xf $(distdir).tar.gz
	cd deb/$(distdir) && DEB_CONFIGURE_FLAGS='$(DEB_CONFIGURE_FLAGS)' MAKEFLAGS= \
		etc/make-deb $(VERSION) $(SLURM_VERSION)
	rm -rf deb/$(distdir)
	@ls deb/*.deb
if WORKLOADS
if !HAVE_CUDA
	@echo 'Built without CUDA: on a node with a GPU, the jobs of slurm-eros-workloads will fail.'
endif
endif
clean-local: clean-deb
.PHONY: clean-deb
clean-deb:
	rm -rf --one-file-system deb package-test
EXTRA_DIST += etc/make-deb etc/debian

TESTS += tests/package/manual.bats tests/package/bootstrap.bats
EXTRA_DIST += tests/package

# Takes some minutes, and needs root, a Debian mirror, debootstrap and lintian.
PACKAGE_TESTS = deb systemd source
run_package_tests = EROS_BUILD='$(abs_builddir)' bats --tap --timing --print-output-on-failure
.PHONY: check-packages check-containers check-vm
check-packages: deb tests/kg/tiny_model
	$(run_package_tests) $(PACKAGE_TESTS:%=$(srcdir)/tests/package/%.bats)
check-containers check-vm: check-%: deb
	$(run_package_tests) $(srcdir)/tests/package/$*.bats
