noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
	src/base/cleanup.h \
	src/base/clock.c src/base/clock.h \
	src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h \
	src/base/json.c src/base/json.h \
	src/base/log.c src/base/log.h \
	src/base/path.c src/base/path.h \
	src/base/program.c src/base/program.h \
	src/base/shell.c src/base/shell.h \
	src/base/text.c src/base/text.h \
	src/base/thread.c src/base/thread.h \
	src/base/token.c src/base/token.h
libbase_la_LIBADD = $(JSON_LIBS)

# Apart, so that the plugins do not bring libsystemd into Slurm.
noinst_LTLIBRARIES += libservice.la
libservice_la_SOURCES = src/base/service.c src/base/service.h
libservice_la_LIBADD = $(SYSTEMD_LIBS)
