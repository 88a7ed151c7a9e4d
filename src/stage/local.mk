noinst_LTLIBRARIES += libstage.la
libstage_la_SOURCES = \
	src/stage/blobs.c src/stage/blobs.h \
	src/stage/identity.c src/stage/identity.h \
	src/stage/manifest.c src/stage/manifest.h \
	src/stage/transfer.c src/stage/transfer.h \
	src/stage/tree.c src/stage/tree.h
