noinst_LTLIBRARIES += libcredential.la
libcredential_la_SOURCES = src/lib/net/credential.c src/lib/net/credential.h
libcredential_la_CFLAGS = $(AM_CFLAGS) $(MUNGE_CFLAGS)
libcredential_la_LIBADD = $(MUNGE_LIBS)

noinst_LTLIBRARIES += libnet.la
libnet_la_SOURCES = \
	src/lib/net/address.c src/lib/net/address.h \
	src/lib/net/busy.c src/lib/net/busy.h \
	src/lib/net/claim.c src/lib/net/claim.h \
	src/lib/net/client.c src/lib/net/client.h \
	src/lib/net/dial.c src/lib/net/dial.h \
	src/lib/net/digest.c src/lib/net/digest.h \
	src/lib/net/endpoints.c src/lib/net/endpoints.h \
	src/lib/net/idle_connections.c src/lib/net/idle_connections.h \
	src/lib/net/listen.c src/lib/net/listen.h \
	src/lib/net/live_piece.h \
	src/lib/net/magic.c src/lib/net/magic.h \
	src/lib/net/multipath.h \
	src/lib/net/order.c src/lib/net/order.h \
	src/lib/net/part.c src/lib/net/part.h \
	src/lib/net/path_counters.c src/lib/net/path_counters.h \
	src/lib/net/probe.c src/lib/net/probe.h \
	src/lib/net/protocol.h \
	src/lib/net/reach.c src/lib/net/reach.h \
	src/lib/net/refusals.c src/lib/net/refusals.h \
	src/lib/net/server.c src/lib/net/server.h \
	src/lib/net/user_quota.c src/lib/net/user_quota.h
libnet_la_CFLAGS = $(AM_CFLAGS) $(MUNGE_CFLAGS) $(CRYPTO_CFLAGS) $(CURL_CFLAGS) $(HTTPD_CFLAGS)
libnet_la_LIBADD = libcredential.la $(CRYPTO_LIBS) $(CURL_LIBS) $(HTTPD_LIBS)

check_PROGRAMS += tests/cluster/crowd
tests_cluster_crowd_LDADD = libnet.la libbase.la

check_PROGRAMS += tests/fuzz/heartbeat
TESTS += tests/fuzz/heartbeat tests/cluster/paths.bats
tests_fuzz_heartbeat_LDADD = libfuzz.la $(erosd_LDADD)

.PHONY: bench-paths
bench-paths: stage
	$(run_scheduler_bench)/paths.py $(BENCH_FLAGS)

EXTRA_DIST += \
	tests/bench/scheduler/heartbeats.py \
	tests/bench/scheduler/paths.py \
	tests/cluster/paths.bats
