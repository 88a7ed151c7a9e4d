noinst_LTLIBRARIES += libconfig.la
libconfig_la_SOURCES = \
	src/lib/config/config.c src/lib/config/config.h \
	src/lib/config/desk.h \
	src/lib/config/features.c src/lib/config/features.h \
	src/lib/config/homes.c src/lib/config/homes.h \
	src/lib/config/hours.c src/lib/config/hours.h \
	src/lib/config/hours_parse.c \
	src/lib/config/inbox.c src/lib/config/inbox.h \
	src/lib/config/job_hold.h \
	src/lib/config/job_view.h \
	src/lib/config/lending.c src/lib/config/lending.h \
	src/lib/config/moment.c src/lib/config/moment.h \
	src/lib/config/nodeset.c src/lib/config/nodeset.h \
	src/lib/config/rates.c src/lib/config/rates.h \
	src/lib/config/scratch.c src/lib/config/scratch.h \
	src/lib/config/setting.c src/lib/config/setting.h \
	src/lib/config/snapshot.c src/lib/config/snapshot.h \
	src/lib/config/standby.c src/lib/config/standby.h \
	src/lib/config/terms.c src/lib/config/terms.h \
	src/lib/config/time_words.c src/lib/config/time_words.h
libconfig_la_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS) -DEROS_LIBEXECDIR='"$(pkglibexecdir)"'
libconfig_la_LIBADD = $(INIH_LIBS)

# The launcher's path is compiled in, so a new prefix must rebuild this.
$(libconfig_la_OBJECTS): Makefile

check_PROGRAMS += tests/unit/hours tests/unit/inbox
TESTS += tests/unit/hours tests/unit/inbox
tests_unit_hours_LDADD = libconfig.la libbase.la $(CMOCKA_LIBS)
tests_unit_inbox_LDADD = libconfig.la libbase.la $(CMOCKA_LIBS)
