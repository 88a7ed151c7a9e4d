jobscriptsdir = $(pkgdatadir)/jobscripts
dist_jobscripts_DATA = \
	jobscripts/complex-train.sbatch
