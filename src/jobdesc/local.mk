noinst_LTLIBRARIES += libjobdesc.la
libjobdesc_la_SOURCES = src/jobdesc/jobdesc.c src/jobdesc/jobdesc.h plugins/slurm_abi.h
