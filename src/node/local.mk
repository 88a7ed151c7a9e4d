sbin_PROGRAMS += eros-agent
eros_agent_SOURCES = \
	src/node/agent.c src/node/agent.h \
	src/node/checkpoint.c src/node/checkpoint.h \
	src/node/checkup.c src/node/checkup.h \
	src/node/courier.c \
	src/node/gauge.c src/node/gauge.h \
	src/node/gpu_watch.c src/node/gpu_watch.h \
	src/node/guest.c src/node/guest.h \
	src/node/heartbeat.c src/node/heartbeat.h \
	src/node/leave.c src/node/leave.h \
	src/node/logind.c src/node/logind.h \
	src/node/logins.c src/node/logins.h \
	src/node/main.c \
	src/node/meter.c src/node/meter.h \
	src/node/meter_gather.c \
	src/node/meter_post.c \
	src/node/pause.c src/node/pause.h \
	src/node/porter.c \
	src/node/power.c src/node/power.h \
	src/node/processes.c src/node/processes.h \
	src/node/reset.c src/node/reset.h \
	src/node/steps.c src/node/steps.h \
	src/node/traffic.c src/node/traffic.h \
	src/node/warden.c src/node/warden.h
eros_agent_CPPFLAGS = $(AM_CPPFLAGS) -DEROS_GPU_TEST='"$(gpu_test)"'
eros_agent_LDADD = libcache.la libdoctor.la libadmin.la libpaths.la libtraffic.la libstage.la \
	libnet.la libplan.la libgpu.la libservice.la libbase.la $(SYSTEMD_LIBS)

if HAVE_CUDA
gpu_test = $(bindir)/eros-kg selftest --quick --device cuda
endif
$(eros_agent_OBJECTS): Makefile
