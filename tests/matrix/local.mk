EXTRA_DIST += tests/matrix/debian-root
