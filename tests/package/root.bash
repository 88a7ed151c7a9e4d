# shellcheck shell=bash
# Gives a test file a clean Debian 12 system of its own in $ROOT. Run by make check-packages.

load ../cluster/helpers
load ../kg/text_helpers

SOURCE=$BATS_TEST_DIRNAME/../..
WORK=${EROS_PACKAGE_WORK:-${EROS_BUILD:?run make check-packages}/package-test}
ROOT=$WORK/$(basename "$BATS_TEST_FILENAME" .bats)

# These have no sandbox for the helpers to prepare.
setup() { :; }
teardown() { :; }

make_root() {
    "$SOURCE/tests/matrix/debian-root" make bookworm "$WORK/clean"
    remove_root
    cp -a "$WORK/clean/." "$ROOT"
    in_root apt-get update -qq
}

remove_root() {
    rm -rf --one-file-system "$ROOT"
}

in_root() {
    "$SOURCE/tests/matrix/debian-root" enter "$ROOT" "$@"
}

apt_install() {
    in_root apt-get install -qqy --no-install-recommends "$@" >/dev/null
}

copy_packages() {
    install -D -m 644 -t "$ROOT/srv/deb" "$EROS_BUILD"/deb/*.deb
}

# Prints each path that has our name in it, outside the tests' own folder.
our_files() {
    (cd "$ROOT" && find . -path ./srv -prune -o -name '*eros*' ! -name '*kerberos*' -print)
}

# run_main_job PREFIX: hypotheses.sbatch on two nodes, with nothing but what is installed.
run_main_job() {
    mkdir -p "$ROOT/srv/job"
    (cd "$ROOT/srv/job" && make_text_inputs)
    cp "$BATS_TEST_DIRNAME/main-job.sh" "$ROOT/srv"
    in_root bash /srv/main-job.sh "$1"
}
