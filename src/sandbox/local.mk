# PluginDir replaces Slurm's default, so the fragment has to name Slurm's own folder too.
slurm_library_folders = $(patsubst -L%,%,$(filter -L%,$(SLURM_LIBS))) \
	/usr/lib/*-linux-* /usr/lib64 /usr/lib /usr/local/lib
slurmownplugindir = $(patsubst %/auth_munge.so,%,$(firstword \
	$(wildcard $(addsuffix /slurm*/auth_munge.so,$(slurm_library_folders)))))

# Install paths are known only to make: configure leaves them in terms of ${prefix}.
fill_in_paths = $(MKDIR_P) $(@D) && sed \
	-e 's|@bindir[@]|$(bindir)|g' \
	-e 's|@sbindir[@]|$(sbindir)|g' \
	-e 's|@pkgdatadir[@]|$(pkgdatadir)|g' \
	-e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' \
	-e 's|@slurmplugindir[@]|$(slurmplugindir)|g' \
	-e 's|@slurmownplugindir[@]|$(slurmownplugindir)|g' \
	-e 's|@VERSION[@]|$(VERSION)|g'

bin_SCRIPTS = src/sandbox/eros-sandbox
src/sandbox/eros-sandbox: src/sandbox/eros-sandbox.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/$@.in >$@ && chmod +x $@

sandboxdir = $(pkglibexecdir)/sandbox
dist_sandbox_DATA = \
	src/sandbox/accounting.sh \
	src/sandbox/bus.conf \
	src/sandbox/cgroups.sh \
	src/sandbox/cluster.sh \
	src/sandbox/config.sh \
	src/sandbox/daemons.sh \
	src/sandbox/disks.sh \
	src/sandbox/filesystem.sh \
	src/sandbox/lines.sh \
	src/sandbox/network.sh \
	src/sandbox/power.sh \
	src/sandbox/rack.sh \
	src/sandbox/state.sh \
	src/sandbox/wake.sh
sandboxexecdir = $(sandboxdir)
sandboxexec_PROGRAMS = src/sandbox/delay src/sandbox/logind src/sandbox/nic
src_sandbox_delay_LDADD = libbase.la
src_sandbox_logind_LDADD = libbase.la $(SYSTEMD_LIBS)
src_sandbox_nic_LDADD = libbase.la

examplesdir = $(pkgdatadir)/examples
dist_examples_DATA = etc/eros.conf
examples_DATA = etc/slurm.conf.eros
etc/slurm.conf.eros: etc/slurm.conf.eros.in Makefile
	@test -n '$(slurmownplugindir)' || { echo "Slurm's own plugins were not found: install" \
		"slurm-wlm-basic-plugins, or run make slurmownplugindir=DIR" >&2; exit 1; }
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/$@.in >$@

EXTRA_DIST += src/sandbox/eros-sandbox.in etc/slurm.conf.eros.in
CLEANFILES += src/sandbox/eros-sandbox etc/slurm.conf.eros
EXTRA_DIST += bootstrap
