noinst_LTLIBRARIES += libjobdesc.la
libjobdesc_la_SOURCES = \
	src/jobdesc/holders.c src/jobdesc/holders.h \
	src/jobdesc/jobdesc.c src/jobdesc/jobdesc.h \
	src/jobdesc/kin.c src/jobdesc/kin.h \
	plugins/slurm_abi.h
