bin_PROGRAMS += eros
eros_SOURCES = \
	src/cli/ask.c src/cli/ask.h \
	src/cli/checkpoint.c \
	src/cli/commands.h \
	src/cli/main.c \
	src/cli/plan.c \
	src/cli/sbatch_lines.c src/cli/sbatch_lines.h \
	src/cli/status.c \
	src/cli/table.c src/cli/table.h
eros_CPPFLAGS = $(AM_CPPFLAGS) $(SMARTCOLS_CFLAGS)
eros_LDADD = libbind.la libgpu.la libjobdesc.la libnet.la libplan.la libbase.la \
	$(SMARTCOLS_LIBS) $(SLURM_LIBS)
