pkglibexec_PROGRAMS += eros-launch
eros_launch_SOURCES = \
	src/launch/environment.c src/launch/environment.h \
	src/launch/inquiry.c src/launch/inquiry.h \
	src/launch/main.c \
	src/launch/relay.c src/launch/relay.h \
	src/launch/script.c src/launch/script.h \
	src/launch/view.c src/launch/view.h \
	src/launch/witness.c src/launch/witness.h
eros_launch_LDFLAGS = $(IN_JOB_LDFLAGS)
eros_launch_LDADD = libnet.la libprocess.la $(PLANNER_LIBS) libbase.la
