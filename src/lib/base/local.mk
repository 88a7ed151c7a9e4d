noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
	src/lib/base/background.c src/lib/base/background.h \
	src/lib/base/cleanup.h \
	src/lib/base/clock.c src/lib/base/clock.h \
	src/lib/base/error.c src/lib/base/error.h \
	src/lib/base/fields.c src/lib/base/fields.h \
	src/lib/base/file.c src/lib/base/file.h \
	src/lib/base/json.c src/lib/base/json.h \
	src/lib/base/log.c src/lib/base/log.h \
	src/lib/base/path.c src/lib/base/path.h \
	src/lib/base/options.c src/lib/base/options.h \
	src/lib/base/root_folder.c src/lib/base/root_folder.h \
	src/lib/base/shell.c src/lib/base/shell.h \
	src/lib/base/text.c src/lib/base/text.h \
	src/lib/base/thread.c src/lib/base/thread.h \
	src/lib/base/token.c src/lib/base/token.h \
	src/lib/base/units.c src/lib/base/units.h \
	src/lib/base/words.c src/lib/base/words.h
libbase_la_LIBADD = $(JSON_LIBS)
# So that the linker can leave thread_start() out of a plugin that only takes a lock.
libbase_la_CFLAGS = $(AM_CFLAGS) -ffunction-sections

# Apart, so that the plugins do not bring libsystemd into Slurm.
noinst_LTLIBRARIES += libservice.la
libservice_la_SOURCES = src/lib/base/service.c src/lib/base/service.h
libservice_la_LIBADD = $(SYSTEMD_LIBS)

check_PROGRAMS += tests/unit/root_folder
TESTS += tests/unit/root_folder
tests_unit_root_folder_LDADD = libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/options
TESTS += tests/unit/options
tests_unit_options_LDADD = libbase.la $(CMOCKA_LIBS)
