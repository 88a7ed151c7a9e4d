noinst_LTLIBRARIES += libslurmconf.la
libslurmconf_la_SOURCES = src/admin/slurm_conf.c src/admin/slurm_conf.h
