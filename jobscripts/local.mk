jobscriptsdir = $(pkgdatadir)/jobscripts
dist_jobscripts_DATA = \
	jobscripts/complex-train.sbatch \
	jobscripts/discover.sbatch \
	jobscripts/hypotheses.sbatch \
	jobscripts/lora-finetune.sbatch \
	jobscripts/pytorch.sbatch jobscripts/train.py
