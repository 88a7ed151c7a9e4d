noinst_LTLIBRARIES += libcredential.la
libcredential_la_SOURCES = src/net/credential.c src/net/credential.h
libcredential_la_CFLAGS = $(AM_CFLAGS) $(MUNGE_CFLAGS)
libcredential_la_LIBADD = $(MUNGE_LIBS)
