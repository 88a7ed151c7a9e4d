noinst_LTLIBRARIES += libfit.la
libfit_la_SOURCES = src/cli/fit/estimate.c src/cli/fit/estimate.h src/cli/fit/model.c src/cli/fit/model.h
libfit_la_LIBADD = -lm

check_PROGRAMS += tests/unit/fit
TESTS += tests/unit/fit tests/unit/fit-command.bats
tests_unit_fit_LDADD = libfit.la libmodel.la $(CMOCKA_LIBS) libbase.la
EXTRA_DIST += tests/unit/fit-command.bats

if WORKLOADS
phony_targets += bench-fit
bench-fit: eros tests/reference/network $(REFERENCE_ENV)/installed.txt
	$(reference_python) $(srcdir)/tests/bench/fit.py
endif
EXTRA_DIST += tests/bench/fit.py
