pkglibexec_PROGRAMS += eros-desk
eros_desk_SOURCES = \
	src/desk/bus.c src/desk/bus.h \
	src/desk/main.c \
	src/desk/notification.c src/desk/notification.h \
	src/desk/stay_awake.c src/desk/stay_awake.h
eros_desk_LDADD = libprocess.la libbase.la $(SYSTEMD_LIBS)

check_PROGRAMS += tests/cluster/desktop
tests_cluster_desktop_LDADD = libbase.la $(SYSTEMD_LIBS)

check_PROGRAMS += tests/unit/desk
TESTS += tests/unit/desk
tests_unit_desk_SOURCES = tests/unit/desk.c src/agent/owner/notify.c src/agent/owner/week.c
tests_unit_desk_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_desk_LDADD = libstage.la libbase.la $(CMOCKA_LIBS)
