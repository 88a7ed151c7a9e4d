noinst_LTLIBRARIES += libjobdesc.la
libjobdesc_la_SOURCES = \
	src/lib/slurm/holders.c src/lib/slurm/holders.h \
	src/lib/slurm/jobdesc.c src/lib/slurm/jobdesc.h \
	src/lib/slurm/kin.c src/lib/slurm/kin.h \
	src/lib/slurm/abi.h
