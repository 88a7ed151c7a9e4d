noinst_LTLIBRARIES += libcache.la
libcache_la_SOURCES = \
	src/cache/cache.c src/cache/cache.h \
	src/cache/fetch.c src/cache/fetch.h

dist_doc_DATA += doc/cache.md

check_PROGRAMS += tests/unit/cache tests/fuzz/manifest
TESTS += tests/unit/cache tests/fuzz/manifest tests/cluster/cache.bats
EXTRA_DIST += tests/cluster/cache.bats tests/bench/scheduler/staging.py
tests_unit_cache_LDADD = \
	libcache.la libstage.la libnet.la libjobdesc.la libplan.la libbase.la $(CMOCKA_LIBS)
tests_fuzz_manifest_LDADD = libfuzz.la libstage.la libnet.la libbase.la
