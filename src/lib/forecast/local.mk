noinst_LTLIBRARIES += libforecast.la
libforecast_la_SOURCES = \
	src/lib/forecast/caption.c src/lib/forecast/caption.h \
	src/lib/forecast/forecast.c src/lib/forecast/forecast.h \
	src/lib/forecast/picture.c src/lib/forecast/picture.h \
	src/lib/forecast/quorum.c src/lib/forecast/quorum.h \
	src/lib/forecast/span.c src/lib/forecast/span.h \
	src/lib/forecast/svg.c src/lib/forecast/svg.h \
	src/lib/forecast/timeline.c src/lib/forecast/timeline.h \
	src/lib/forecast/trace.c src/lib/forecast/trace.h \
	src/lib/forecast/weekly.c src/lib/forecast/weekly.h
libforecast_la_LIBADD = -lm

check_PROGRAMS += tests/unit/brier tests/unit/forecast
TESTS += tests/unit/brier tests/unit/forecast tests/cluster/forecast.bats
EXTRA_DIST += tests/cluster/forecast.bats
tests_unit_brier_LDADD = libforecast.la libconfig.la libbase.la
tests_unit_forecast_LDADD = libforecast.la libconfig.la libbase.la $(CMOCKA_LIBS)
