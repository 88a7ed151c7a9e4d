noinst_LTLIBRARIES += libjobdesc.la
libjobdesc_la_SOURCES = src/jobdesc/jobdesc.c src/jobdesc/jobdesc.h plugins/slurm_abi.h
libjobdesc_la_SOURCES += src/jobdesc/kin.c src/jobdesc/kin.h
