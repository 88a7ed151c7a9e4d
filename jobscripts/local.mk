jobscriptsdir = $(pkgdatadir)/jobscripts
dist_jobscripts_DATA = \
	jobscripts/complex-train.sbatch \
	jobscripts/pytorch.sbatch jobscripts/train.py
