sbin_PROGRAMS += eros-agent
eros_agent_SOURCES = \
	src/node/agent.c src/node/agent.h \
	src/node/checkpoint.c src/node/checkpoint.h \
	src/node/courier.c \
	src/node/guest.c src/node/guest.h \
	src/node/heartbeat.c src/node/heartbeat.h \
	src/node/leave.c src/node/leave.h \
	src/node/main.c \
	src/node/porter.c \
	src/node/processes.c src/node/processes.h \
	src/node/reset.c src/node/reset.h \
	src/node/warden.c src/node/warden.h
eros_agent_LDADD = libstage.la libnet.la libplan.la libgpu.la libbase.la $(SYSTEMD_LIBS)
