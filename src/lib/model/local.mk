# Built without the workloads too, since eros fit reads the same descriptions.
noinst_LTLIBRARIES += libmodel.la
libmodel_la_SOURCES = \
	src/lib/model/decoder_config.c src/lib/model/decoder_config.h \
	src/lib/model/family.c src/lib/model/family.h
libmodel_la_LIBADD = -lm
