noinst_LTLIBRARIES += libhabits.la
libhabits_la_SOURCES = \
	src/habits/caption.c src/habits/caption.h \
	src/habits/forecast.c src/habits/forecast.h \
	src/habits/picture.c src/habits/picture.h \
	src/habits/span.c src/habits/span.h \
	src/habits/svg.c src/habits/svg.h \
	src/habits/timeline.c src/habits/timeline.h \
	src/habits/trace.c src/habits/trace.h \
	src/habits/weekly.c src/habits/weekly.h
libhabits_la_LIBADD = -lm

dist_doc_DATA += doc/forecast.md doc/timeline.svg
EXTRA_DIST += doc/timeline.sh
man_pages += doc/man/eros-forecast.1

check_PROGRAMS += tests/unit/brier tests/unit/habits
TESTS += tests/unit/brier tests/unit/habits tests/cluster/habits.bats
EXTRA_DIST += tests/cluster/habits.bats
tests_unit_brier_LDADD = libhabits.la libbase.la
tests_unit_habits_LDADD = libhabits.la libbase.la $(CMOCKA_LIBS)
