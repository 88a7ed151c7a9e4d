# The two state machines, with no daemon around them.
check_LTLIBRARIES += libmachines.la libsimulation.la
libmachines_la_SOURCES = \
	src/agent/machine/step.c \
	src/agent/machine/tasks.c \
	src/erosd/machine/attempt.c \
	src/erosd/machine/catalogue.c \
	src/erosd/machine/events.c \
	src/erosd/machine/facts.c \
	src/erosd/machine/job.c \
	src/erosd/machine/keeping.c \
	src/erosd/machine/orders.c \
	src/erosd/machine/results.c \
	src/erosd/machine/start.c \
	src/erosd/machine/step.c \
	src/erosd/machine/stop.c \
	src/lib/base/fields.c \
	src/lib/net/digest.c \
	src/lib/net/part.c
libmachines_la_CFLAGS = $(AM_CFLAGS) $(CRYPTO_CFLAGS)
libmachines_la_LIBADD = $(CRYPTO_LIBS)

libsimulation_la_SOURCES = \
	tests/unit/simulation/agent.c \
	tests/unit/simulation/controller.c \
	tests/unit/simulation/faults.c \
	tests/unit/simulation/script.c \
	tests/unit/simulation/slurm.c \
	tests/unit/simulation/trace.c \
	tests/unit/simulation/truth.c \
	tests/unit/simulation/workers.c \
	tests/unit/simulation/world.c tests/unit/simulation/world.h

check_PROGRAMS += tests/unit/simulation/examples tests/unit/simulation/simulation
TESTS += tests/unit/simulation/examples tests/unit/simulation/simulation
tests_unit_simulation_examples_LDADD = libmachines.la libbase.la $(CMOCKA_LIBS)
tests_unit_simulation_simulation_SOURCES = tests/unit/simulation/main.c
tests_unit_simulation_simulation_LDADD = libsimulation.la libmachines.la libbase.la

check_PROGRAMS += tests/unit/simulation/draw_phases
tests_unit_simulation_draw_phases_LDADD = libmachines.la libbase.la

mutate = $(top_srcdir)/tests/unit/simulation/mutate
mutate_arguments = $(CC) -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -- \
	.libs/libsimulation.a .libs/libmachines.a .libs/libbase.a $(JSON_LIBS) $(CRYPTO_LIBS) $(LIBS)

TESTS += tests/unit/simulation/first-mutations
CLEANFILES += tests/unit/simulation/first-mutations
EXTRA_DIST += tests/unit/simulation/mutate tests/unit/simulation/mutations.txt
tests/unit/simulation/first-mutations: tests/unit/simulation/simulation$(EXEEXT) Makefile
	$(AM_V_GEN)printf '#!/bin/sh\nexec %s\n' '$(mutate) 3 $(mutate_arguments)' >$@ && chmod +x $@

.PHONY: check-mutations
check-mutations: tests/unit/simulation/simulation$(EXEEXT)
	$(mutate) 1000 $(mutate_arguments)
