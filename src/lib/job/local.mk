noinst_LTLIBRARIES += libjob.la
libjob_la_SOURCES = \
	src/lib/job/constraint.c src/lib/job/constraint.h \
	src/lib/job/directives.c src/lib/job/directives.h \
	src/lib/job/envelope.c src/lib/job/envelope.h \
	src/lib/job/folder_stamp.c src/lib/job/folder_stamp.h \
	src/lib/job/handover.h \
	src/lib/job/job_id.c src/lib/job/job_id.h \
	src/lib/job/job_paths.c src/lib/job/job_paths.h \
	src/lib/job/mark.c src/lib/job/mark.h \
	src/lib/job/meeting.c src/lib/job/meeting.h \
	src/lib/job/own_commits.c src/lib/job/own_commits.h \
	src/lib/job/project.c src/lib/job/project.h \
	src/lib/job/resolve_paths.c src/lib/job/resolve_paths.h \
	src/lib/job/places.c src/lib/job/places.h \
	src/lib/job/shape.c src/lib/job/shape.h \
	src/lib/job/variants.c src/lib/job/variants.h

check_PROGRAMS += tests/unit/job_paths tests/unit/project
TESTS += tests/unit/job_paths tests/unit/project
tests_unit_job_paths_LDADD = libjob.la libconfig.la libbase.la $(CMOCKA_LIBS)
tests_unit_project_LDADD = $(tests_unit_job_paths_LDADD)

check_PROGRAMS += tests/unit/rendezvous
TESTS += tests/unit/rendezvous
tests_unit_rendezvous_LDADD = libjob.la libbase.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/places
TESTS += tests/unit/places
tests_unit_places_LDADD = $(PLANNER_LIBS) libbase.la $(CMOCKA_LIBS)
