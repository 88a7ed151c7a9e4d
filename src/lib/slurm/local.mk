noinst_LTLIBRARIES += libjobdesc.la
libjobdesc_la_SOURCES = \
	src/lib/slurm/abi.h \
	src/lib/slurm/exclusions.c src/lib/slurm/exclusions.h \
	src/lib/slurm/holders.c src/lib/slurm/holders.h \
	src/lib/slurm/jobdesc.c src/lib/slurm/jobdesc.h \
	src/lib/slurm/record_hash.c src/lib/slurm/record_hash.h
