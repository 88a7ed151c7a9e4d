# Under the prefix, where systemd looks too. Installing enables nothing.
systemdunitdir = $(prefix)/lib/systemd/system
systemdunit_DATA = etc/erosd.service etc/eros-agent.service

wakeexampledir = $(pkgdatadir)/examples
wakeexample_DATA = etc/slurm-wake.conf.eros

$(systemdunit_DATA) $(wakeexample_DATA): etc/%: etc/%.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $< >$@

EXTRA_DIST += $(systemdunit_DATA:=.in) $(wakeexample_DATA:=.in)
CLEANFILES += $(systemdunit_DATA) $(wakeexample_DATA)
