noinst_LTLIBRARIES += libstage.la
libstage_la_SOURCES = \
	src/lib/stage/batch.c src/lib/stage/batch.h \
	src/lib/stage/blob_routes.c src/lib/stage/blob_routes.h \
	src/lib/stage/blobs.c src/lib/stage/blobs.h \
	src/lib/stage/bundle.c src/lib/stage/bundle.h \
	src/lib/stage/cache.c src/lib/stage/cache.h \
	src/lib/stage/cache_folder.c src/lib/stage/cache_folder.h \
	src/lib/stage/capture.c \
	src/lib/stage/checkpoint.c src/lib/stage/checkpoint.h \
	src/lib/stage/checkpoint_layout.c src/lib/stage/checkpoint_layout.h \
	src/lib/stage/checkpoint_merge.c \
	src/lib/stage/conflict.c src/lib/stage/conflict.h \
	src/lib/stage/digest_cache.c src/lib/stage/digest_cache.h \
	src/lib/stage/download.c src/lib/stage/download.h \
	src/lib/stage/environments.c src/lib/stage/environments.h \
	src/lib/stage/fetch.c src/lib/stage/fetch.h \
	src/lib/stage/file_sample.c src/lib/stage/file_sample.h \
	src/lib/stage/identity.c src/lib/stage/identity.h \
	src/lib/stage/inputs.c \
	src/lib/stage/links.c src/lib/stage/links.h \
	src/lib/stage/list_download.c src/lib/stage/list_download.h \
	src/lib/stage/listing.c src/lib/stage/listing.h \
	src/lib/stage/manifest.c src/lib/stage/manifest.h \
	src/lib/stage/offer.c src/lib/stage/offer.h \
	src/lib/stage/outputs.c \
	src/lib/stage/piece_cutter.c src/lib/stage/piece_cutter.h \
	src/lib/stage/pieces.c src/lib/stage/pieces.h \
	src/lib/stage/reserve.c src/lib/stage/reserve.h \
	src/lib/stage/resolve.c \
	src/lib/stage/save_watch.c src/lib/stage/save_watch.h \
	src/lib/stage/settle.c src/lib/stage/settle.h \
	src/lib/stage/stored.c src/lib/stage/stored.h \
	src/lib/stage/transfer.c src/lib/stage/transfer.h \
	src/lib/stage/travel.c src/lib/stage/travel.h \
	src/lib/stage/travel_links.c \
	src/lib/stage/tree.c src/lib/stage/tree.h \
	src/lib/stage/turn.c src/lib/stage/turn.h \
	src/lib/stage/upload.c src/lib/stage/upload.h

check_PROGRAMS += tests/unit/stage
TESTS += tests/unit/stage
tests_unit_stage_LDADD = libstage.la libnet.la libjob.la libconfig.la libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/travel tests/unit/conflicts tests/unit/kept_inputs
TESTS += tests/unit/travel tests/unit/conflicts tests/unit/kept_inputs
EXTRA_DIST += tests/unit/record.h
tests_unit_travel_LDADD = $(tests_unit_stage_LDADD)
tests_unit_conflicts_LDADD = $(tests_unit_stage_LDADD)
tests_unit_kept_inputs_LDADD = $(tests_unit_stage_LDADD)

check_PROGRAMS += tests/unit/checkpoint tests/unit/transfer
TESTS += tests/unit/checkpoint tests/unit/transfer
EXTRA_DIST += tests/unit/folder.h tests/unit/loopback.h
tests_unit_checkpoint_LDADD = $(tests_unit_stage_LDADD)
tests_unit_transfer_LDADD = $(tests_unit_stage_LDADD)

check_PROGRAMS += tests/unit/saves
TESTS += tests/unit/saves
tests_unit_saves_LDADD = libjob.la $(tests_unit_stage_LDADD)

check_PROGRAMS += tests/unit/cache tests/fuzz/manifest
TESTS += tests/unit/cache tests/fuzz/manifest tests/cluster/cache.bats
EXTRA_DIST += tests/cluster/cache.bats tests/bench/scheduler/staging.py
tests_unit_cache_LDADD = \
	libstage.la libnet.la libjobdesc.la $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
tests_fuzz_manifest_LDADD = libfuzz.la libstage.la libnet.la libjob.la libconfig.la libbase.la
